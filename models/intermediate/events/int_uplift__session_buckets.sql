{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='sync_all_columns',
    post_hook="{{ persuadable.uplift_delete_stale_buckets(
        ref('persuadable', 'int_uplift__bucket_keys'),
        ref('persuadable', 'int_uplift__identity_links'),
        ref('persuadable', 'int_uplift__event_cutoff'),
    ) }}",
) }}

{% set events = uplift_select_events(
    ref('persuadable', 'int_uplift__stored_events'),
    ref('persuadable', 'int_uplift__duplicate_events'),
    ref('persuadable', 'int_uplift__identity_links'),
    ref('persuadable', 'int_uplift__event_cutoff'),
) -%}
{% set links = ref('persuadable', 'int_uplift__identity_links') -%}
{% set keys = ref('persuadable', 'int_uplift__bucket_keys') -%}
{% set cutoff = uplift_read_cutoff(ref('persuadable', 'int_uplift__event_cutoff')) -%}
{% set custom_columns = uplift_list_columns(
    ref('persuadable', 'int_uplift__stored_events'), 'own_.*'
) -%}
{% set is_stitched = cutoff.identity_mode == 'stitched' -%}
{% set pending_days = uplift_select_pending('select * from ' ~ keys, 'day_key') -%}

-- One row per customer and short interval in which they were active. A build adds the days whose
-- key changed, and every day of the customers whose links changed. The hook then deletes the rows
-- that those replace.
with link_keys as (
    select distinct
        customer_id,
        link_key
    from {{ links }}
    where {{ is_stitched | lower }}
),

{% if is_incremental() -%}
    pending_days as (
        {{ pending_days }}
    ),

    days_to_read as (
        select neighbours.day
        from pending_days
        inner join {{ keys }} as neighbours
            on neighbours.day between pending_days.first_day and pending_days.last_day
    ),

    pending_customers as (
        select customer_id from ({{ uplift_select_pending('select * from link_keys', 'link_key') }})
        where {{ is_stitched | lower }}
        union all
        -- Those who have lost every link.
        select customer_id from {{ this }}
        where {{ is_stitched | lower }} and link_key not in (select link_key from link_keys)
        group by customer_id
        having min(link_key) > 0 and customer_id not in (select customer_id from link_keys)
    ),
{%- endif %}

counted_events as {{ uplift_not_materialized() }} (
    {{ events }}
),

events as (
    select * from counted_events
    {% if is_incremental() -%}
        where
            {{ uplift_limit_scan('occurred_us', pending_days, 'first_day', 'last_day') }}
            and {{ uplift_to_day('occurred_us') }} in (select day from days_to_read)
        union all
        select * from counted_events
        where
            {{ is_stitched | lower }}
            and customer_id in (select customer_id from pending_customers)
            and {{ uplift_to_day('occurred_us') }} not in (select day from days_to_read)
    {%- endif %}
),

buckets as (
    {{ uplift_select_session_buckets(
        'events',
        ref('persuadable', 'int_uplift__event_types'),
        ref('persuadable', 'stg_uplift__settings'),
        'customer_id',
        'hour_origin_us',
        custom_columns,
    ) }}
)

select
    buckets.customer_id,
    {% for column in uplift_list_bucket_columns() + custom_columns -%}
        buckets.{{ column }},
    {% endfor -%}
    day_keys.day_key,
    coalesce(link_keys.link_key, 0) as link_key
from buckets
inner join {{ keys }} as day_keys on {{ uplift_to_day('buckets.started_us') }} = day_keys.day
left join link_keys on buckets.customer_id = link_keys.customer_id
{% if is_incremental() -%}
    where
        day_keys.day in (select pending_days.day from pending_days)
        or buckets.customer_id in (select pending_customers.customer_id from pending_customers)
{%- endif %}
