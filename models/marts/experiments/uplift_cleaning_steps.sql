-- One row per experiment and step, from rows read to customers analysed.
with experiments as (
    select * from {{ ref('persuadable', 'int_uplift__experiments') }}
),

exclusions as (
    select
        experiment_id,
        max(campaign) as campaign,
        count(*) as read_count,
        count(case when exclusion_reason = 'unreadable' then 1 end) as unreadable_count,
        count(case when exclusion_reason = 'unassigned' then 1 end) as unassigned_count,
        count(case when exclusion_reason = 'later_row' then 1 end) as later_row_count,
        count(case when exclusion_reason = 'multiple_arms' then 1 end) as multi_arm_count
    from {{ ref('persuadable', 'int_uplift__assignments') }}
    where not is_from_log
    group by experiment_id
),

counts as (
    select
        exclusions.*,
        coalesce(experiments.open_count, 0) as open_count
    from exclusions
    left join experiments on exclusions.experiment_id = experiments.experiment_id
),

steps as (
    {% for step, removed_count in [
        ('rows read', '0'),
        ('unreadable rows', 'unreadable_count'),
        ('later rows of the same customer', 'later_row_count'),
        ('customers in several arms', 'multi_arm_count'),
        ('customers whose outcome window is open', 'open_count'),
        ('rows without an assignment', 'unassigned_count'),
    ] -%}
        select
            campaign,
            experiment_id,
            read_count,
            {{ loop.index }} as step_number,
            '{{ step }}' as step,
            cast({{ removed_count }} as bigint) as removed_count
        from counts
        {{ 'union all' if not loop.last }}
    {% endfor -%}
)

select
    experiment_id,
    step_number,
    step,
    removed_count,
    cast(
        read_count - sum(removed_count) over (partition by experiment_id order by step_number)
        as bigint
    ) as remaining_count,
    campaign
from steps
where step <> 'rows without an assignment' or removed_count > 0
order by experiment_id, step_number
