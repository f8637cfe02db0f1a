{{ config(materialized='uplift_view') }}

{% set event_features = ref('persuadable', 'int_uplift__event_features') -%}
{% set snapshot_dates = ref('persuadable', 'int_uplift__snapshot_dates') -%}

-- One row per snapshot that the propensity model learns from, is calibrated on or is tested on.
with customers as (
    select * from {{ uplift_ref_events('int_uplift__event_customers') }}
),

settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

total as (
    select count(*) as snapshot_count from {{ event_features }}
    where is_snapshot
),

buyers as (
    {{ uplift_select_snapshot_buyers(
        uplift_ref_events('int_uplift__order_events'), snapshot_dates
    ) }}
)

select
    features.*,
    snapshot_dates.role,
    case when buyers.customer_id is null then 0 else 1 end as bought,
    customers.hash_key
from {{ event_features }} as features
inner join {{ snapshot_dates }} as snapshot_dates on features.as_of = snapshot_dates.as_of
inner join customers on features.customer_id = customers.customer_id
cross join total
cross join settings
left join buyers on features.customer_id = buyers.customer_id and features.as_of = buyers.as_of
where
    features.is_snapshot
    and snapshot_dates.role <> 'none'
    -- The last digits, because the first ones chose the snapshots.
    and customers.hash_key % 1000 * total.snapshot_count < 1000 * settings.max_snapshot_rows
