-- One row per hour and class of device.
with buckets as (
    select * from {{ uplift_ref_events('int_uplift__session_buckets') }}
),

event_types as (
    select * from {{ uplift_ref_events('int_uplift__event_types') }}
),

settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
)

select
    event_types.is_mobile,
    {{ uplift_from_micros('min(buckets.started_us)') }} as first_at,
    {% for name in ['event', 'product'] + uplift_list_event_types() -%}
        cast(sum(buckets.{{ name }}_count) as bigint) as {{ name }}_count,
    {% endfor -%}
    count(*) as bucket_count,
    count(event_types.device) as device_count,
    count(event_types.channel) as channel_count
from buckets
inner join event_types on buckets.entry_kind_key = event_types.kind_key
cross join settings
group by
    event_types.is_mobile,
    {{ uplift_divide('buckets.started_us - settings.hour_origin_us', uplift_micros_in('hour')) }}
