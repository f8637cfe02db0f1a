{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}
{% set is_converter = 'coalesce(raw_converted, raw_revenue) > 0' -%}
{% set has_event_rejects = uplift_read_values(
    uplift_ref_events('int_uplift__event_types'), 'reject_count > 0', 'reject_count > 0'
) | length > 0 -%}

-- One row per input for input_quality, one per experiment for multiple_arms, and one per input and
-- kind of value that was passed over. row_count and reject_count are set on the first kind.
with thresholds as (
    select * from {{ ref('persuadable', 'int_uplift__check_thresholds') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

input_counts as (
    {% for name, relation, is_unassigned in [
        ('experiment', ref('persuadable', 'stg_uplift__experiment'), 'is_unassigned'),
        ('customers', ref('persuadable', 'stg_uplift__customers'), 'false'),
        ('suppressions', uplift_stage_suppressions(source('uplift_inputs', 'suppressions')), 'false'),
    ] -%}
        select
            '{{ name }}' as input_name,
            count(*) as row_count,
            count(reject_reason) as reject_count,
            count(case when {{ is_unassigned }} then 1 end) as unassigned_count,
            count(unreadable_feature) as unreadable_feature_count,
            min(unreadable_feature) as unreadable_feature,
            min_by('row ' || input_row || ': ' || reject_reason, case
                when {{ is_unassigned }} then null
                when reject_reason is not null then input_row
            end) as first_reject
        from {{ relation }}
        having (select inputs.has_{{ name }} from inputs)
        union all
    {% endfor -%}
    select
        'events' as input_name,
        coalesce(sum(event_types.row_count), 0) as row_count,
        coalesce(sum(event_types.reject_count), 0) as reject_count,
        0 as unassigned_count,
        sum(event_types.unreadable_feature_count) as unreadable_feature_count,
        min(event_types.unreadable_feature) as unreadable_feature,
        (
            -- A log without rejects is not scanned again.
            select
                min_by(
                    'row ' || staged.input_row || ': ' || staged.reject_reason, staged.input_row
                )
            from {{ ref('persuadable', 'stg_uplift__events') }} as staged
            where staged.reject_reason is not null and {{ has_event_rejects | lower }}
        ) as first_reject
    from {{ uplift_ref_events('int_uplift__event_types') }} as event_types
    having (select inputs.has_events from inputs)
),

notices as (
    select
        input_name,
        row_count,
        'features' as kind,
        unreadable_feature_count as affected_count,
        concat(
            ' have a feature value that is taken as missing (', unreadable_feature, ').'
        ) as description
    from input_counts
    union all
    select
        input_name,
        row_count,
        'unassigned' as kind,
        unassigned_count as affected_count,
        concat(
            ' have an arm such as NA, and are left out as not assigned. If that is an arm, name ',
            'it in uplift_experiment.control or split.'
        ) as description
    from input_counts
),

-- One row per customer and arm of those who are in several arms.
multi_arm_rows as (
    select
        experiment_id,
        customer_id,
        arm,
        bool_or(bool_or(exclusion_reason = 'multiple_arms')) over by_customer as is_dropped,
        bool_or(bool_or({{ is_converter }})) over by_customer as is_converter
    from {{ assignments }}
    where has_several_arms
    group by experiment_id, customer_id, arm
    window by_customer as (partition by experiment_id, customer_id)
),

dropped_counts as (
    select
        experiment_id,
        arm,
        count(*) as customer_count,
        count(case when is_converter then 1 end) as converter_count
    from multi_arm_rows
    where is_dropped
    group by experiment_id, arm
),

arm_counts as (
    select
        max(campaign) as campaign,
        experiment_id,
        arm,
        count(case when exclusion_reason is null then 1 end) as customer_count,
        count(case when exclusion_reason is null and ({{ is_converter }}) then 1 end)
            as converter_count,
        count(case when exclusion_reason is null and has_several_arms then 1 end) as switched_count,
        count(case when exclusion_reason = 'multiple_arms' then 1 end) as dropped_count
    from {{ assignments }}
    where exclusion_reason is null or exclusion_reason in ('later_row', 'multiple_arms')
    group by experiment_id, arm
),

-- Dropping customers biases an arm by their share of its converters. Counting them under their
-- first arm only dilutes the effect, so ten times as many are tolerated.
experiment_counts as (
    select
        arm_counts.experiment_id,
        max(arm_counts.campaign) as campaign,
        sum(arm_counts.customer_count + arm_counts.dropped_count) as customer_count,
        sum(arm_counts.switched_count) as switched_count,
        sum(arm_counts.dropped_count) as dropped_count,
        coalesce(max(greatest(
            dropped.customer_count / (dropped.customer_count + arm_counts.customer_count),
            dropped.converter_count
            / nullif(dropped.converter_count + arm_counts.converter_count, 0)
        )), 0) as dropped_share
    from arm_counts
    left join dropped_counts as dropped
        on arm_counts.experiment_id = dropped.experiment_id and arm_counts.arm = dropped.arm
    group by arm_counts.experiment_id
),

shares as (
    select
        'input_quality' as check_name,
        'all' as scope,
        input_name as subject,
        coalesce((reject_count - unassigned_count) / nullif(row_count, 0), 0) as value,
        1 as tolerance_factor,
        concat(
            {{ uplift_format_count('reject_count - unassigned_count') }}, ' of ',
            {{ uplift_format_count('row_count') }}, ' rows of uplift_', input_name,
            ' are unreadable', coalesce(
                ' and set aside (' || first_reject || '). uplift_rejects lists them.',
                '.'
            )
        ) as finding,
        cast(row_count as bigint) as row_count,
        cast(reject_count as bigint) as reject_count
    from input_counts
    union all
    select
        'multiple_arms' as check_name,
        campaign as scope,
        experiment_id as subject,
        case
            when 10 * dropped_share >= switched_count / customer_count then dropped_share
            else switched_count / customer_count
        end as value,
        case when 10 * dropped_share >= switched_count / customer_count then 1 else 10 end
            as tolerance_factor,
        concat(
            {{ uplift_format_count('switched_count + dropped_count') }}, ' of ',
            {{ uplift_format_count('customer_count') }}, ' customers are in more than one arm.',
            case
                when switched_count > 0
                    then concat(
                        ' ', {{ uplift_format_count('switched_count') }},
                        ' count under the first.'
                    )
                else ''
            end,
            case
                when dropped_count > 0
                    then concat(
                        ' ', {{ uplift_format_count('dropped_count') }},
                        ' are left out, because assigned_at does not tell which came first. That ',
                        'is up to ', round(100 * dropped_share, 1), '% of an arm or its converters.'
                    )
                else ''
            end
        ) as finding,
        null as row_count,
        null as reject_count
    from experiment_counts
)

select
    shares.check_name,
    shares.scope,
    shares.subject,
    shares.value,
    thresholds.fail_at * shares.tolerance_factor as threshold,
    case
        when shares.value > thresholds.fail_at * shares.tolerance_factor then 'fail'
        when shares.value > 0 then 'warn'
        else 'pass'
    end as status,
    shares.finding,
    shares.row_count,
    shares.reject_count,
    -- A null experiment_id stands for every experiment.
    case when shares.check_name = 'multiple_arms' then shares.subject end as experiment_id,
    shares.check_name = 'multiple_arms' or shares.subject = 'experiment' as affects_validity
from shares
inner join thresholds on shares.check_name = thresholds.check_name
union all
select
    'input_quality' as check_name,
    'all' as scope,
    concat(input_name, ': ', kind) as subject,
    affected_count / row_count as value,
    null as threshold,
    'warn' as status,
    concat({{ uplift_format_count('affected_count') }}, ' rows of uplift_', input_name, description)
        as finding,
    null as row_count,
    null as reject_count,
    null as experiment_id,
    false as affects_validity
from notices
where affected_count > 0
