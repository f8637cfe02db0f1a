{{ config(materialized='uplift_view') }}

{% set outcomes = ref('persuadable', 'int_uplift__outcomes') -%}
{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}
{% set customers = ref('persuadable', 'int_uplift__customers') -%}
{% set event_features = ref('persuadable', 'int_uplift__event_features') -%}
{% set customer_columns = uplift_list_columns(customers, '(feature|attribute)_.*')
    | reject('in', uplift_list_columns(outcomes, 'feature_.*')) | list -%}

-- One row per experiment and customer, with their outcomes and every feature as of assignment.
with context as (
    select
        status.*,
        -- A window that began before the log did would understate everything.
        {{ uplift_to_micros('coverage.started_at') }}
        + status.uplift_window * {{ uplift_micros_in('day') }} as covered_from_us
    from {{ ref('persuadable', 'int_uplift__build_status') }} as status
    cross join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
),

-- Spark would otherwise shuffle every snapshot for the join.
features as (
    select * from {{ event_features }}
    where as_of in (select assignments.assigned_at from {{ assignments }} as assignments)
),

examples as (
    select
        outcomes.*,
        {% for column in customer_columns -%}
            customers.{{ column }},
        {% endfor -%}
        {% for column in uplift_list_columns(event_features, '.*_[0-9]+d|tenure_days') -%}
            features.{{ column }},
        {% endfor -%}
        features.is_active,
        experiments.is_sent_list,
        case
            when outcomes.outcome_name = 'revenue' then outcomes.revenue else outcomes.converted
        end as outcome,
        {{ uplift_is_test('outcomes.hash_key') }} as is_test,
        {{ uplift_assign_fold('outcomes.hash_key') }} as fold,
        {{ uplift_assign_bucket('outcomes.hash_key') }} as bucket,
        -- Bins and covariates need only be sensible, so a sample chooses them.
        {{ uplift_is_sampled('outcomes.hash_key', 50000, 'context.assignment_count') }}
            as is_in_bin_sample,
        experiments.is_training
        and context.no_training_reason is null
        and (
            context.uplift_window = 0
            or {{ uplift_to_micros('features.as_of') }} >= context.covered_from_us
        )
        and {{ uplift_is_sampled(
            'outcomes.hash_key', 'context.max_training_rows', 'context.training_count'
        ) }} as is_in_training_sample
    from {{ outcomes }} as outcomes
    inner join {{ ref('persuadable', 'int_uplift__experiments') }} as experiments
        on outcomes.experiment_id = experiments.experiment_id
    inner join context on outcomes.campaign = context.campaign
    {% if customer_columns -%}
        left join {{ customers }} as customers on outcomes.raw_customer_id = customers.customer_id
    {% endif -%}
    left join features
        on outcomes.raw_customer_id = features.customer_id and outcomes.assigned_at = features.as_of
)

select
    *,
    {{ uplift_build_audience_mask(ref('persuadable', 'int_uplift__inputs')) }} as audience_mask,
    is_in_training_sample and outcome is not null as is_training_example
from examples
