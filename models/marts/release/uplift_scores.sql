{% set releases = ref('persuadable', 'int_uplift__candidate_release') -%}

-- One row per customer and treated arm, of the last release that passed the gate.
-- depends_on: {{ ref('persuadable', 'int_uplift__gate') }}
with released as (
    select
        scores.customer_id,
        scores.arm,
        scores.control_outcome,
        scores.treated_outcome,
        scores.uplift,
        scores.raw_uplift,
        scores.segment,
        scores.model_version,
        release.release_id,
        release.dataset,
        release.campaign
    from {{ ref('persuadable', 'int_uplift__candidate_scores') }} as scores
    inner join {{ releases }} as release
        on scores.campaign = release.campaign and release.is_released
)

select * from released
{{ uplift_keep_held_back_rows(releases) }}
order by customer_id, campaign, arm
