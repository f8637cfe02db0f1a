{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='sync_all_columns',
    pre_hook="{{ persuadable.uplift_delete_stale_rows(
        'day_key', persuadable.uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days'))
    ) }}",
) }}

{% set staged_events = ref('persuadable', 'stg_uplift__events') -%}
{% set event_days = ref('persuadable', 'int_uplift__event_days') -%}
{% set purchase = uplift_encode_event_type('purchase') -%}
{% set occurred_us = uplift_to_micros('staged.occurred_at') -%}
{% set pending_days = uplift_select_pending(uplift_select_day_keys(event_days), 'day_key') -%}

-- One row per readable event that has an id, in a compact form. Only the days that changed are
-- read from the input. load_delay_us is the time until the event could first be seen.
with pending_days as (
    {{ pending_days }}
)

select
    pending_days.day_key,
    staged.raw_customer_id,
    staged.anonymous_id,
    {{ occurred_us }} as occurred_us,
    {{ uplift_to_micros('greatest(staged.occurred_at, staged.loaded_at)') }} - {{ occurred_us }}
        as load_delay_us,
    staged.event_id,
    case when staged.event_id is not null then {{ uplift_hash(['staged.event_id']) }} end
        as event_key,
    event_types.kind_key,
    cast(case
        when event_types.event_type = {{ purchase }} and staged.revenue < 0
            then {{ uplift_encode_event_type('refund') }}
        else event_types.event_type
    end as tinyint) as event_type,
    case when staged.product_id is not null then {{ uplift_hash(['staged.product_id']) }} end
        as product_key,
    {% for column in uplift_list_columns(staged_events, 'own_.*') -%}
        staged.{{ column }},
    {% endfor -%}
    case when event_types.event_type >= {{ purchase }} then staged.order_id end as order_id,
    case when event_types.event_type >= {{ purchase }} then staged.revenue end as revenue
from {{ staged_events }} as staged
inner join {{ ref('persuadable', 'int_uplift__event_types') }} as event_types
    on
        {{ uplift_hash(['staged.event_name', 'staged.device', 'staged.channel']) }}
        = event_types.kind_key
inner join pending_days on {{ uplift_to_day(occurred_us) }} = pending_days.day
where
    staged.reject_reason is null
    and coalesce(staged.raw_customer_id, staged.anonymous_id) is not null
    and {{ uplift_limit_input_scan(event_days, pending_days) }}
