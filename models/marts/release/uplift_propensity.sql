{% set releases = ref('persuadable', 'int_uplift__candidate_release') -%}

-- One row per customer, of the last release that passed the gate.
-- depends_on: {{ ref('persuadable', 'int_uplift__gate') }}
with candidates as (
    {{ uplift_select_propensities(
        ref('persuadable', 'int_uplift__propensity_predictions'),
        ref('persuadable', 'int_uplift__calibrators'),
    ) }}
),

released as (
    select
        candidates.customer_id,
        candidates.propensity,
        candidates.model_version,
        release.release_id,
        release.dataset
    from candidates
    inner join {{ releases }} as release
        on release.campaign = 'propensity' and release.is_released
)

select * from released
{{ uplift_keep_held_back_rows(releases, "'propensity'") }}
order by customer_id
