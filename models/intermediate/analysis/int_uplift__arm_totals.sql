{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}
{% set sum_columns = ['p_sum', 'p_variance_sum', 'odds_sum', 'weight_sum', 'weight_square_sum'] -%}

-- One row per experiment and planned arm, and one per experiment, arm and hour of assignment. The
-- sums count each randomised unit once.
with arms as (
    select * from {{ ref('persuadable', 'int_uplift__arms') }}
),

experiments as (
    select * from {{ ref('persuadable', 'int_uplift__experiments') }}
),

units as {{ uplift_not_materialized() }} (
    select
        *,
        {{ uplift_divide(uplift_to_micros('assigned_at'), uplift_micros_in('hour')) }}
            as assigned_hour
    from {{ assignments }}
    where exclusion_reason is null and is_unit_lead
),

hours as (
    select
        campaign,
        experiment_id,
        arm,
        assigned_hour,
        {{ uplift_sum_probabilities() }}
    from units
    group by campaign, experiment_id, arm, assigned_hour
),

totals as (
    select
        experiment_id,
        arm,
        {% for column in sum_columns -%}
            sum({{ column }}) as {{ column }},
        {% endfor -%}
        cast(sum(unit_count) as bigint) as unit_count
    from hours
    group by experiment_id, arm
),

sizes as (
    select
        experiment_id,
        arm,
        count(*) as customer_count
    from {{ assignments }}
    where exclusion_reason is null
    group by experiment_id, arm
)

select
    'arm' as grain,
    arms.campaign,
    arms.experiment_id,
    arms.arm,
    arms.is_control,
    arms.planned_share,
    experiments.is_training,
    experiments.has_own_probability,
    sizes.customer_count,
    {% for column in sum_columns -%}
        totals.{{ column }},
    {% endfor -%}
    coalesce(totals.unit_count, 0) as unit_count,
    null as assigned_hour
from arms
inner join experiments on arms.experiment_id = experiments.experiment_id
left join totals on arms.experiment_id = totals.experiment_id and arms.arm = totals.arm
left join sizes on arms.experiment_id = sizes.experiment_id and arms.arm = sizes.arm
union all
select
    'hour' as grain,
    campaign,
    experiment_id,
    arm,
    null as is_control,
    null as planned_share,
    null as is_training,
    null as has_own_probability,
    null as customer_count,
    {% for column in sum_columns -%}
        {{ column }},
    {% endfor -%}
    unit_count,
    assigned_hour
from hours
where assigned_hour is not null
