{% set releases = ref('persuadable', 'int_uplift__candidate_release') -%}

-- One row per scored customer, of the last release that passed the gate.
-- depends_on: {{ ref('persuadable', 'int_uplift__gate') }}
with released as (
    select
        decisions.customer_id,
        decisions.decision,
        decisions.reason,
        decisions.arm,
        decisions.probability,
        release.release_id,
        release.dataset,
        release.campaign
    from {{ ref('persuadable', 'int_uplift__candidate_decisions') }} as decisions
    inner join {{ releases }} as release
        on decisions.campaign = release.campaign and release.is_released
)

select * from released
{{ uplift_keep_held_back_rows(releases) }}
order by customer_id, campaign
