{{ config(materialized='uplift_view') }}

-- One row per sent list and eligible customer, in this data set or one that may share its ids.
with entries as (
    select * from {{ source('uplift_state', 'contacts') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

fallback as (
    select max_by(campaign, campaign_number) as campaign from campaigns
),

sendings as (
    select
        confirmed.release_id,
        confirmed.sent_at,
        confirmed.campaign as sent_campaign,
        confirmed.dataset = inputs.dataset as is_current_dataset
    from {{ ref('persuadable', 'uplift_sendings') }} as confirmed
    cross join {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
    where array_contains(inputs.related_datasets, confirmed.dataset)
)

select
    entries.release_id,
    entries.customer_id,
    entries.arm,
    sendings.sent_at,
    entries.probability,
    entries.target_arm,
    entries.contact_cost,
    entries.coupon_cost,
    entries.harm_cost,
    entries.value,
    sendings.is_current_dataset,
    -- The last campaign takes the lists of one that the settings no longer have.
    coalesce(campaigns.campaign, fallback.campaign) as campaign
from entries
inner join sendings on entries.release_id = sendings.release_id
left join campaigns on sendings.sent_campaign = campaigns.campaign
cross join fallback
