{{ config(materialized='uplift_view') }}

{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}
{% set customers = ref('persuadable', 'int_uplift__customers') -%}
{% set holdout = source('uplift_inputs', 'holdout') -%}
{% set event_features = ref('persuadable', 'int_uplift__event_features') -%}
{% set feature_columns = uplift_list_columns(
    customers, '(feature|attribute)_.*|customer_(margin|value.*)'
) -%}
{% set has_holdout = uplift_read_rows(ref('persuadable', 'stg_uplift__settings'))
    | selectattr('has_holdout') | list -%}
{% set settings = ref('persuadable', 'stg_uplift__settings') -%}
{% set campaigns = uplift_read_items(settings, 'campaigns') | selectattr('has_list') | list -%}
{% set experiment_columns = uplift_list_columns(assignments, 'feature_.*') -%}

-- One row per customer to score for uplift, with every feature: the customers input, or else
-- everyone who has the model's features.
with inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

exclusions as (
    select * from {{ ref('persuadable', 'int_uplift__contact_exclusions') }}
),

-- The salt changes only when a list is confirmed, so the same customers are held back until then.
randomisation as (
    select
        concat('lottery ', max(settings.seed), ' ', count(sendings.release_id)) as salt,
        not bool_or(inputs.has_experiment or coalesce(sendings.dataset = inputs.dataset, false))
            as needs_first_experiment,
        -- A holdout that has yet to start is kept too, since a list goes out after its build.
        coalesce(
            max({{ uplift_to_micros('settings.holdout_ends_at') }} - coverage.now_us) > 0, true
        ) as is_holdout_active
    from inputs
    cross join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    cross join {{ settings }} as settings
    left join {{ ref('persuadable', 'uplift_sendings') }} as sendings
        on array_contains(inputs.related_datasets, sendings.dataset)
),

today as {{ uplift_not_materialized() }} (
    select * from {{ event_features }}
    where is_scored
),

assigned as {{ uplift_not_materialized() }} (
    select * from {{ assignments }}
    -- A sent list lacks the experiment's own features.
    where exclusion_reason is null {{- ' and not is_from_log' if experiment_columns }}
),

several_experiments as (
    select count(*) as experiment_count from {{ ref('persuadable', 'int_uplift__experiments') }}
    having count(*) > 1
),

ranked as (
    select
        assigned.experiment_id,
        assigned.customer_id,
        row_number() over (
            partition by assigned.customer_id
            order by
                assigned.assigned_at desc,
                length(assigned.experiment_id) desc,
                assigned.experiment_id desc
        ) as recency
    from assigned
    cross join several_experiments
),

superseded as (
    select * from ranked
    where recency > 1
),

latest as {{ uplift_not_materialized() }} (
    select assigned.*
    from assigned
    left join superseded
        on
            assigned.experiment_id = superseded.experiment_id
            and assigned.customer_id = superseded.customer_id
    where superseded.customer_id is null
),

-- join_id is null for a row number, which stands for a customer only within its own file.
members as (
    select
        customer_id,
        {% for column in feature_columns -%}
            {{ column }},
        {% endfor -%}
        customer_id as join_id
    from {{ customers }}
    union all
    select
        known.customer_id,
        {% for column in feature_columns -%}
            {{ 'known.' ~ column if column in experiment_columns else 'null' }} as {{ column }},
        {% endfor -%}
        known.{{ 'raw_customer_id' if experiment_columns else 'customer_id' }} as join_id
    from {{ 'latest' if experiment_columns else 'today' }} as known
    inner join inputs on not inputs.has_customers
),

described as {{ uplift_not_materialized() }} (
    select
        members.*,
        {% for column in uplift_list_columns(event_features, '.*_[0-9]+d|tenure_days') -%}
            today.{{ column }},
        {% endfor -%}
        today.is_active,
        today.has_just_ordered,
        {% for campaign in campaigns -%}
            exclusions.reason_{{ campaign.campaign_number }},
        {% endfor -%}
        {% if has_holdout -%}
            randomisation.is_holdout_active
            and {{ uplift_is_in_holdout('members.customer_id', 'holdout.match_key') }}
        {%- else %} false {%- endif %} as is_in_holdout,
        randomisation.needs_first_experiment and today.customer_id is not null
            as awaits_first_experiment,
        {{ uplift_hash_key('randomisation.salt', 'members.customer_id') }} as hash_key,
        -- The fold in which a model may have seen the customer.
        {{ uplift_assign_fold('latest.hash_key') }} as fold
    from members
    cross join randomisation
    left join today on members.join_id = today.customer_id
    left join exclusions on {{ uplift_match_key('members.customer_id') }} = exclusions.match_key
    {% if has_holdout -%}
        cross join {{ settings }} as settings
        left join ({{ uplift_select_holdout_keys(holdout) }}) as holdout
            on {{ uplift_match_key('members.customer_id') }} = holdout.match_key
    {% endif -%}
    left join latest
        on
            members.customer_id = latest.customer_id
            and (members.join_id is null) = (latest.raw_customer_id is null)
),

masked as {{ uplift_not_materialized() }} (
    select
        *,
        {{ uplift_build_audience_mask(ref('persuadable', 'int_uplift__inputs')) }} as audience_mask
    from described
)

select
    *,
    -- The first experiment belongs to the first campaign that has a list.
    {% for campaign in campaigns[:1] -%}
        awaits_first_experiment and not is_in_holdout
        and reason_{{ campaign.campaign_number }} is null
        and {{ uplift_is_in_audience('audience_mask', campaign.campaign_number) }}
    {%- else %} false {%- endfor %} as is_in_first_experiment_pool
from masked
