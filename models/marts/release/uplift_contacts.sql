{% set releases = ref('persuadable', 'int_uplift__candidate_release') -%}

-- One row per customer to contact, of the last release that passed the gate.
-- depends_on: {{ ref('persuadable', 'int_uplift__gate') }}
with released as (
    select
        decisions.customer_id,
        decisions.arm,
        decisions.uplift,
        decisions.expected_profit,
        decisions.cost,
        decisions.arm <> coalesce(decisions.target_arm, '') as is_exploration,
        nullif(explained.reasons, '') as reasons,
        release.release_id,
        release.as_of,
        release.dataset,
        release.campaign,
        true as is_latest
    from {{ ref('persuadable', 'int_uplift__candidate_decisions') }} as decisions
    inner join {{ releases }} as release
        on decisions.campaign = release.campaign and release.is_released
    left join {{ ref('persuadable', 'int_uplift__contact_reasons') }} as explained
        on decisions.customer_id = explained.customer_id
    where decisions.decision = 'contact'
)

select * from released
{{ uplift_keep_held_back_rows(releases) }}
order by expected_profit desc, customer_id asc, campaign asc
