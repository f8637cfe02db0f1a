{{ config(materialized='uplift_view') }}

-- One row per campaign, customer and treated arm: the scores that are published if the gate opens,
-- and what a contact would cost and earn. The coupon is paid on every purchase, also on those that
-- would have come anyway.
with predictions as (
    select * from {{ ref('persuadable', 'int_uplift__uplift_predictions') }}
),

arms as (
    select
        campaign,
        model_version,
        {{ uplift_unnest('arms') }}
    from {{ ref('persuadable', 'int_uplift__uplift_model') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

scores as (
    select
        predictions.campaign,
        campaigns.campaign_number,
        predictions.customer_id,
        predictions.hash_key,
        predictions.fold,
        predictions.ineligible_reason,
        predictions.is_supported,
        predictions.arm,
        arms.arm_number,
        arms.model_version,
        arms.harm_cost,
        coalesce(predictions.customer_value, campaigns.value) as value,
        predictions.control_outcome,
        predictions.control_outcome + predictions.uplift as treated_outcome,
        predictions.uplift,
        predictions.raw_uplift,
        predictions.raw_uplift * campaigns.outcome_sign as raw_benefit,
        case
            when predictions.is_supported then predictions.uplift * campaigns.outcome_sign else 0
        end as benefit,
        case
            when predictions.raw_uplift >= arms.persuadable_from and predictions.uplift > 0
                then campaigns.outcome_sign
            when predictions.raw_uplift <= arms.sleeping_dog_up_to and predictions.uplift < 0
                then -campaigns.outcome_sign
        end as clear_sign,
        abs(predictions.uplift) < case
            when predictions.control_outcome > arms.control_mean then arms.small_effect_above_mean
            else arms.small_effect_below_mean
        end as has_small_effect,
        (predictions.control_outcome > arms.control_mean) = (campaigns.outcome_sign > 0)
            as does_well_anyway,
        arms.contact_cost + arms.coupon_cost * greatest({{ uplift_count_redemptions(
            '(predictions.control_outcome + predictions.uplift)',
            "campaigns.outcome = 'converted'",
            'campaigns.outcome_sign',
        ) }}, 0) as cost
    from predictions
    inner join arms on predictions.campaign = arms.campaign and predictions.arm = arms.arm
    inner join campaigns on predictions.campaign = campaigns.campaign
)

select
    *,
    case
        when not is_supported then 'uncertain'
        when clear_sign > 0 then 'persuadable'
        when clear_sign < 0 then 'sleeping_dog'
        when not has_small_effect then 'uncertain'
        when does_well_anyway then 'sure_thing'
        else 'lost_cause'
    end as segment,
    -- Null without a value and a cost.
    benefit * value - cost - harm_cost as profit
from scores
