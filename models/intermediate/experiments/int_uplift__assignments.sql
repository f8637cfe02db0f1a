{% set staged_experiment = ref('persuadable', 'stg_uplift__experiment') -%}
{% set user_columns = uplift_list_columns(staged_experiment, '(feature|metric)_.*') -%}
{% set score_columns = uplift_list_columns(staged_experiment, 'score_.*') -%}

-- One row per row of an experiment or of a sent list. Those without an exclusion_reason are one per
-- experiment and customer: the earliest (intention to treat), unless two arms share that time.
with settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

labels as (
    select
        arm_labels.*,
        arms.campaign,
        arms.is_control,
        arms.planned_share
    from {{ ref('persuadable', 'int_uplift__arm_labels') }} as arm_labels
    inner join {{ ref('persuadable', 'int_uplift__arms') }} as arms
        on arm_labels.experiment_id = arms.experiment_id and arm_labels.arm = arms.arm
),

input_rows as {{ uplift_not_materialized() }} (
    select
        staged.*,
        labels.campaign,
        labels.arm,
        labels.is_control,
        coalesce(staged.raw_probability, labels.planned_share) as probability
    from {{ staged_experiment }} as staged
    left join labels
        on staged.experiment_id = labels.experiment_id and staged.arm_label = labels.arm_label
),

duplicates as (
    select
        experiment_id,
        raw_customer_id
    from {{ staged_experiment }}
    where reject_reason is null and raw_customer_id is not null
    group by experiment_id, raw_customer_id
    having count(*) > 1
),

duplicate_rows as (
    select
        input_rows.input_row,
        row_number() over (
            partition by input_rows.experiment_id, input_rows.raw_customer_id
            order by input_rows.assigned_at, input_rows.input_row
        ) > 1 as is_later_row,
        min(input_rows.arm) over by_customer <> max(input_rows.arm) over by_customer
            as has_several_arms,
        min(input_rows.arm) over by_instant <> max(input_rows.arm) over by_instant
            as has_tied_arms
    from input_rows
    inner join duplicates
        on
            input_rows.experiment_id = duplicates.experiment_id
            and input_rows.raw_customer_id = duplicates.raw_customer_id
    where input_rows.reject_reason is null
    window
        by_customer as (partition by input_rows.experiment_id, input_rows.raw_customer_id),
        by_instant as (
            partition by
                input_rows.experiment_id, input_rows.raw_customer_id, input_rows.assigned_at
        )
),

-- Without ids, a row's rank by content keeps the split the same in any row order.
content_ranks as (
    select
        input_row,
        cast(row_number() over (
            order by
                experiment_id, assigned_at, cluster_id nulls last, probability, is_control,
                lower(arm),
                {% for column in user_columns -%}
                    {{ column }} nulls last,
                {% endfor -%}
                raw_converted, raw_revenue nulls last,
                {% for column in score_columns -%}
                    {{ column }} nulls last,
                {% endfor -%}
                input_row
        ) as string) as content_rank
    from input_rows
    where raw_customer_id is null and reject_reason is null
),

judged_rows as {{ uplift_not_materialized() }} (
    select
        input_rows.*,
        content_ranks.content_rank,
        coalesce(duplicate_rows.has_several_arms, false) as has_several_arms,
        coalesce(input_rows.raw_customer_id, content_ranks.content_rank) as split_key,
        case
            when input_rows.is_unassigned then 'unassigned'
            when input_rows.reject_reason is not null then 'unreadable'
            when duplicate_rows.is_later_row then 'later_row'
            when duplicate_rows.has_tied_arms then 'multiple_arms'
        end as exclusion_reason
    from input_rows
    left join duplicate_rows on input_rows.input_row = duplicate_rows.input_row
    left join content_ranks on input_rows.input_row = content_ranks.input_row
),

-- One customer stands for each cluster in the checks, because its members are not independent.
cluster_leads as (
    select min_by(input_row, md5(split_key)) as input_row
    from judged_rows
    where cluster_id is not null and exclusion_reason is null
    group by experiment_id, cluster_id, arm
)

select
    judged_rows.campaign,
    judged_rows.experiment_id,
    coalesce(judged_rows.raw_customer_id, cast(judged_rows.input_row as string)) as customer_id,
    judged_rows.raw_customer_id,
    judged_rows.cluster_id,
    judged_rows.arm,
    judged_rows.is_control,
    judged_rows.assigned_at,
    judged_rows.probability,
    false as is_from_log,
    judged_rows.raw_probability is not null as has_own_probability,
    judged_rows.raw_converted,
    judged_rows.raw_revenue,
    {% for column in user_columns + score_columns -%}
        judged_rows.{{ column }},
    {% endfor -%}
    judged_rows.content_rank,
    {{ uplift_hash_key(
        'settings.seed', "coalesce('cluster ' || judged_rows.cluster_id, judged_rows.split_key)"
    ) }} as hash_key,
    judged_rows.cluster_id is null or cluster_leads.input_row is not null as is_unit_lead,
    judged_rows.has_several_arms,
    judged_rows.exclusion_reason
from judged_rows
cross join settings
left join cluster_leads on judged_rows.input_row = cluster_leads.input_row
union all
select
    labels.campaign,
    contact_log.release_id as experiment_id,
    contact_log.customer_id,
    contact_log.customer_id as raw_customer_id,
    null as cluster_id,
    labels.arm,
    labels.is_control,
    contact_log.sent_at as assigned_at,
    contact_log.probability,
    true as is_from_log,
    true as has_own_probability,
    null as raw_converted,
    null as raw_revenue,
    {% for column in user_columns + score_columns -%}
        null as {{ column }},
    {% endfor -%}
    null as content_rank,
    {{ uplift_hash_key('settings.seed', 'contact_log.customer_id') }} as hash_key,
    true as is_unit_lead,
    false as has_several_arms,
    null as exclusion_reason
from {{ ref('persuadable', 'stg_uplift__contact_log') }} as contact_log
inner join labels
    on contact_log.release_id = labels.experiment_id and contact_log.arm = labels.arm_label
inner join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    on contact_log.sent_at < coverage.as_of
cross join settings
where labels.is_from_log and contact_log.probability < 1
