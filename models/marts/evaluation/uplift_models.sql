{{ config(materialized='uplift_view') }}

{% set stored_models = source('uplift_state', 'models') -%}

-- One row per model version of this data set: those stored, and any that this build trained.
with stored as (
    select * from {{ stored_models }}
    where dataset = (
        select inputs.dataset from {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
    )
)

{% for relation in [
    'stored',
    ref('persuadable', 'int_uplift__propensity_model'),
    ref('persuadable', 'int_uplift__uplift_model'),
] -%}
    select
        kind,
        model_version,
        version_number,
        dataset,
        format_version,
        created_at,
        as_of,
        data,
        data_fingerprint,
        recipe,
        libraries,
        evaluation,
        nullif(campaign, 'propensity') as campaign
    from {{ relation }}
    {% if not loop.first -%}
        where is_new and model_version not in (select stored.model_version from stored)
    {% endif -%}
    {{ 'union all' if not loop.last }}
{% endfor %}
