{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    pre_hook="{{ persuadable.uplift_delete_stale_rows(
        'day_key', persuadable.uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days'))
    ) }}",
) }}

{% set pending_days = uplift_select_pending(
    uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days')), 'day_key'
) -%}

-- One row per stored purchase or refund. Several models read them all, which this makes cheap.
select
    day_key,
    raw_customer_id,
    anonymous_id,
    occurred_us,
    load_delay_us,
    event_key,
    event_type,
    order_id,
    revenue
from {{ ref('persuadable', 'int_uplift__stored_events') }}
where
    event_type >= {{ uplift_encode_event_type('purchase') }}
    and day_key in (select pending.day_key from ({{ pending_days }}) as pending)
    and {{ uplift_limit_scan('occurred_us', pending_days, 'day', 'day') }}
