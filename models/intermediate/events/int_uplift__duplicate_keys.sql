{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    pre_hook="{{ persuadable.uplift_delete_stale_rows(
        'day_key', persuadable.uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days'))
    ) }}",
) }}

{% set stored_events = ref('persuadable', 'int_uplift__stored_events') -%}
{% set cutoff = uplift_read_cutoff(ref('persuadable', 'int_uplift__event_cutoff')) -%}
{% set pending_days = uplift_select_pending(
    uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days')), 'day_key'
) -%}

-- One row per day and event_key that repeated anywhere in the log when that day was stored, and one
-- that marks the day as done. Of any two copies, the day that was stored later has found the other.
with pending_days as (
    {{ pending_days }}
),

new_events as {{ uplift_not_materialized() }} (
    select
        day_key,
        event_key
    from {{ stored_events }}
    where
        day_key in (select pending_days.day_key from pending_days)
        and {{ uplift_limit_scan('occurred_us', pending_days, 'day', 'day') }}
),

repeated_keys as (
    select event_key
    from {{ stored_events }}
    where
        event_key is not null and {{ cutoff.has_event_ids | lower }}
        and {{ 'event_key in (select event_key from new_events)' if is_incremental() else 'true' }}
    group by event_key
    having count(*) > 1
)

select * from new_events
where event_key in (select repeated_keys.event_key from repeated_keys)
union distinct
select
    day_key,
    null as event_key
from pending_days
