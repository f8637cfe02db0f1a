{{ config(materialized='uplift_view') }}

{% set counted = ['event', 'order'] + uplift_list_event_types() %}
{% set links = uplift_ref_events('int_uplift__identity_links') %}
{% set settings = ref('persuadable', 'stg_uplift__settings') %}
{% set cutoff = uplift_read_cutoff(ref('persuadable', 'int_uplift__event_cutoff')) %}
{% set columns = ['started_us', 'ended_us', 'entry_kind_id', 'revenue'] %}
{% for name in counted %}{% do columns.append(name ~ '_count') %}{% endfor %}

-- One row per session: a customer's events, until a pause as long as the session gap. A view,
-- since no model reads it and writing it would take longer than any one query of it.
with event_types as (
    select * from {{ uplift_ref_events('int_uplift__event_types') }}
),

orders as (
    select
        order_events.customer_id,
        {{ uplift_floor_to_bucket('order_events.occurred_us', 'settings.hour_origin_us') }}
            as bucket_us,
        count(case when order_events.is_order then 1 end) as order_count,
        cast(sum(order_events.revenue) as decimal(18, 4)) as revenue
    from {{ uplift_ref_events('int_uplift__order_events') }} as order_events
    cross join {{ settings }} as settings
    group by all
),

aligned as {{ uplift_not_materialized() }} (
    select
        stored.*,
        {{ uplift_floor_to_bucket('stored.started_us', 'settings.hour_origin_us') }} as bucket_us
    from {{ uplift_ref_events('int_uplift__session_buckets') }} as stored
    cross join {{ settings }} as settings
),

with_orders as {{ uplift_not_materialized() }} (
    select
        aligned.*,
        aligned.started_us + aligned.duration_us as ended_us,
        aligned.started_us + aligned.first_known_offset_us as first_known_us,
        aligned.pause_us is null as is_session_start,
        event_types.kind_id as entry_kind_id,
        coalesce(orders.order_count, 0) as order_count,
        orders.revenue
    from aligned
    inner join event_types on aligned.entry_kind_key = event_types.kind_key
    left join orders
        on aligned.customer_id = orders.customer_id and aligned.bucket_us = orders.bucket_us
),

buckets as {{ uplift_not_materialized() }} (
    {% if cutoff.identity_mode == 'anonymous_id' -%}
        {{ uplift_stitch_buckets('with_orders', columns, links, settings) }}
    {%- else -%}
        select * from with_orders
    {%- endif %}
),

numbered as (
    select
        *,
        max(case when is_session_start then started_us end) over (
            partition by customer_id order by started_us
        ) as session_us
    from buckets
    where not (is_session_start and is_session_end)
),

sessions as (
    select
        customer_id,
        session_us,
        max(ended_us) as ended_us,
        max(case when is_session_start then entry_kind_id end) as entry_kind_id,
        {% for name in counted -%}
            cast(sum({{ name }}_count) as bigint) as {{ name }}_count,
        {% endfor -%}
        cast(sum(revenue) as decimal(18, 4)) as revenue
    from numbered
    group by customer_id, session_us
    union all
    -- Most sessions are one bucket, and need no sort.
    select
        customer_id,
        started_us as session_us,
        ended_us,
        entry_kind_id,
        {% for name in counted -%}
            {{ name }}_count,
        {% endfor -%}
        revenue
    from buckets
    where is_session_start and is_session_end
)

select
    concat(sessions.customer_id, '@', sessions.session_us) as session_id,
    sessions.customer_id,
    {{ uplift_from_micros('sessions.session_us') }} as started_at,
    {{ uplift_from_micros('sessions.ended_us') }} as ended_at,
    (sessions.ended_us - sessions.session_us) / 1e6 as duration_seconds,
    {% for name in counted -%}
        sessions.{{ name }}_count,
    {% endfor -%}
    cast(coalesce(sessions.revenue, 0) as double) as revenue,
    event_types.device,
    event_types.channel as entry_channel
from sessions
inner join event_types on sessions.entry_kind_id = event_types.kind_id
