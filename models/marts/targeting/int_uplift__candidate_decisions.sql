{{ config(materialized='uplift_view') }}

-- One row per scored customer, when there are economics: the campaign that has them, its
-- decision and the reason.
with allocations as (
    select * from {{ ref('persuadable', 'int_uplift__allocations') }}
),

arms as (
    select
        campaign,
        {{ uplift_unnest('arms') }}
    from {{ ref('persuadable', 'int_uplift__uplift_model') }}
),

-- The model's gains are scaled down to the promise, and never up.
policy as (
    select
        campaign,
        no_list_reason is null as has_list,
        coalesce(
            (promised_profit + cost + harm_cost) / nullif(modelled_profit + cost + harm_cost, 0), 1
        ) as scale_factor
    from {{ ref('persuadable', 'int_uplift__policy_values') }}
    where policy = 'uplift'
),

decided as (
    select
        allocations.*,
        policy.has_list,
        policy.scale_factor,
        received.arm,
        received.harm_cost,
        received.contact_cost,
        received.coupon_cost,
        targets.arm as target_arm
    from allocations
    inner join policy on allocations.campaign = policy.campaign
    left join arms as received
        on
            allocations.campaign = received.campaign
            and allocations.arm_number = received.arm_number and policy.has_list
    left join arms as targets
        on
            allocations.campaign = targets.campaign
            and allocations.target_number = targets.arm_number and policy.has_list
)

select
    campaign,
    customer_id,
    case
        when ineligible_reason = 'in the global holdout' then 'holdout'
        when arm is not null then 'contact'
        when target_arm is not null then 'hold_back'
        else 'no_contact'
    end as decision,
    case
        when ineligible_reason is not null then ineligible_reason
        when arm = target_arm then 'pays its way'
        when arm is not null then 'drawn at random, to keep learning'
        when target_arm is not null then 'held back, to measure the list'
        when not is_supported then 'unlike the customers in the experiment'
        when not has_list then 'the experiment does not show that a list pays'
        when is_profitable then 'beyond the budget or the cap'
        else 'uplift does not cover the cost'
    end as reason,
    arm,
    target_arm,
    case when ineligible_reason is not null then null when has_list then probability else 1 end
        as probability,
    case when has_list then uplift end as uplift,
    case when has_list then cost end as cost,
    coalesce(contact_cost, 0) as contact_cost,
    coalesce(coupon_cost, 0) as coupon_cost,
    case when has_list then abs(benefit) * sign(uplift) * scale_factor end as promised_uplift,
    coalesce(harm_cost, 0) as harm_cost,
    value,
    benefit * value * scale_factor - cost - harm_cost as expected_profit,
    hash_key,
    -- The contact log holds those who are contacted, or might have been.
    has_list and (arm is not null or probability < 1) as is_logged
from decided
