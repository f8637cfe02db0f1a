{{ config(materialized='uplift_view') }}

-- One row per sent list and eligible customer, contacted or not. It is a valid experiment.
select
    release_id as experiment_id,
    customer_id,
    arm,
    sent_at as assigned_at,
    probability,
    target_arm,
    contact_cost,
    coupon_cost,
    campaign
from {{ ref('persuadable', 'stg_uplift__contact_log') }}
where is_current_dataset
