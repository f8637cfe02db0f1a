{% macro uplift_list_event_types() %}
    {{ return(['product_view', 'search', 'add_to_cart', 'checkout', 'purchase', 'refund']) }}
{% endmacro %}


{# What a log may or may not record, and a feature may need. #}
{% macro uplift_list_signals() %}
    {{ return(uplift_list_event_types() + ['revenue', 'device', 'channel', 'product']) }}
{% endmacro %}


{# An event carries its type as its position in `uplift_list_event_types`, or 0. A non-visit has -1. #}
{% macro uplift_encode_event_type(name) -%}
    {{ return(uplift_list_event_types().index(name) + 1) }}
{%- endmacro %}


{# Whether the period of a row of `links` holds an event, by (known_us, occurred_us). #}
{% macro uplift_is_in_link_period(known_us, occurred_us) -%}
    (
        links.is_first or {{ known_us }} > links.known_us
        or ({{ known_us }} = links.known_us and {{ occurred_us }} >= links.occurred_us)
    )
    and (
        links.next_known_us is null or {{ known_us }} < links.next_known_us
        or ({{ known_us }} = links.next_known_us and {{ occurred_us }} < links.next_occurred_us)
    )
{%- endmacro %}


{# The row of `int_uplift__event_cutoff`, whose values select the SQL that a log needs. #}
{% macro uplift_read_cutoff(cutoff) %}
    {{ return(uplift_read_rows(cutoff) | first | default(
        {'identity_mode': 'stitched', 'has_event_ids': true}
    )) }}
{% endmacro %}


{# `columns` of each stored event, with its customer and the time at which it became known as
   theirs, which for a stitched one is no earlier than its link. Both are null without a customer. #}
{% macro uplift_identify_events(events, links, mode, columns) -%}
    {%- set loaded_us = '(events.occurred_us + events.load_delay_us)' -%}
    select
        {%- for column in columns %}
        events.{{ column }},
        {%- endfor %}
    {%- if mode == 'stitched' %}
        coalesce(events.raw_customer_id, links.customer_id) as customer_id,
        case
            when events.raw_customer_id is not null then {{ loaded_us }}
            when links.customer_id is not null then greatest(links.known_us, {{ loaded_us }})
        end as known_us
    from {{ events }} as events
    left join {{ links }} as links
        on
            case when events.raw_customer_id is null then events.anonymous_id end = links.anonymous_id
            and {{ uplift_is_in_link_period(loaded_us, 'events.occurred_us') }}
    {%- else %}
        {{ 'coalesce(events.raw_customer_id, events.anonymous_id)' if mode == 'anonymous_id'
            else 'events.raw_customer_id' }} as customer_id,
        {{ loaded_us }} as known_us
    from {{ events }} as events
    {%- endif %}
{%- endmacro %}


{# The stored events that count: a known customer's visits, without repeats. #}
{% macro uplift_select_counted_events(events, duplicate_events, links, cutoff, columns) -%}
    {%- set unique_events -%}
        (
            select * from {{ events }} as stored
            where event_type >= 0
            {%- if cutoff.has_event_ids %} and not exists (
                select 1 from {{ duplicate_events }} as copies
                where copies.event_key = stored.event_key
            )
            {%- endif %}
        )
    {%- endset -%}
    select * from ({{ uplift_identify_events(unique_events, links, cutoff.identity_mode, columns) }})
    where customer_id is not null
    {%- if cutoff.has_event_ids %}
    union all
    select
        {{ columns | join(', ') }},
        customer_id,
        known_us
    from {{ duplicate_events }}
    where is_first and customer_id is not null
    {%- endif %}
{%- endmacro %}


{# The events that count, with the columns that sessions and features need. #}
{% macro uplift_select_events(stored_events, duplicate_events, links, cutoff) -%}
    {{ uplift_select_counted_events(
        stored_events, duplicate_events, links, uplift_read_cutoff(cutoff),
        ['occurred_us', 'kind_key', 'event_type', 'product_key']
        + uplift_list_columns(stored_events, 'own_.*'),
    ) }}
{%- endmacro %}


{# The purchases and refunds. Without an order id, lines at one instant are one order. #}
{% macro uplift_select_order_lines(stored_orders, duplicate_events, links, cutoff) -%}
    select
        *,
        {{ uplift_hash(['customer_id', 'order_id', 'case when order_id is null then occurred_us end']) }}
            as order_key
    from ({{ uplift_select_counted_events(
        stored_orders,
        duplicate_events,
        links,
        uplift_read_cutoff(cutoff),
        ['occurred_us', 'event_type', 'order_id', 'revenue'],
    ) }})
    where event_type >= {{ uplift_encode_event_type('purchase') }}
{%- endmacro %}


{# The start of the bucket that holds `time_us`. A bucket is shorter than the session gap, so no
   session begins inside one. It lies within one day, and within one hour counted from `origin_us`,
   so a feature window that ends on that grid takes a bucket whole or not at all. #}
{% macro uplift_floor_to_bucket(time_us, origin_us) -%}
    {%- set hour = uplift_micros_in('hour') -%}
    {{ time_us }} - least(
        {{ time_us }} % session_gap_us,
        ({{ time_us }} + {{ hour }} - {{ origin_us }} % {{ hour }}) % {{ hour }},
        {{ time_us }} % {{ uplift_micros_in('day') }}
    )
{%- endmacro %}


{# Groups `events` into buckets, so that the sort that sessions need runs over far fewer rows. Each
   value of `keys` is sessionised on its own. `pause_us` is null where a bucket begins a session. #}
{% macro uplift_select_session_buckets(events, event_types, settings, keys, origin, custom_columns) -%}
    with aligned_events as (
        select
            *,
            {{ uplift_floor_to_bucket('occurred_us', origin) }} as bucket_us
        from {{ events }}
        inner join (select kind_key, kind_id from {{ event_types }}) as kinds using (kind_key)
        cross join (select session_gap_us, hour_origin_us from {{ settings }})
    ),

    buckets as (
        select
            {{ keys }},
            min(occurred_us) as started_us,
            max(occurred_us) as ended_us,
            min(known_us) as first_known_us,
            max(known_us) as last_known_us,
            -- The low bits carry the first event's kind, which is cheaper than min_by on text.
            min((occurred_us - bucket_us) * 1073741824 + kind_id) % 1073741824 as entry_kind_id,
            {%- for event_type in uplift_list_event_types() %}
            cast(count(case when event_type = {{ loop.index }} then 1 end) as int)
                as {{ event_type }}_count,
            {%- endfor %}
            {%- for column in custom_columns %}
            sum({{ column }}) as {{ column }},
            {%- endfor %}
            cast(count(product_key) as int) as product_count,
            cast(count(*) as int) as event_count
        from aligned_events
        group by {{ keys }}, bucket_us
    ),

    neighbours as (
        select
            *,
            started_us - lag(ended_us) over by_time as any_pause_us,
            (lead(started_us) over by_time) - ended_us as next_pause_us
        from buckets
        window by_time as (partition by {{ keys }} order by started_us)
    )

    select
        *,
        -- Offsets from started_us compress far better than times.
        ended_us - started_us as duration_us,
        first_known_us - started_us as first_known_offset_us,
        last_known_us - started_us as last_known_offset_us,
        case when any_pause_us < session_gap_us then any_pause_us end as pause_us,
        coalesce(next_pause_us >= session_gap_us, true) as is_session_end
    from neighbours
    inner join (select kind_key as entry_kind_key, kind_id from {{ event_types }}) as kinds
        on neighbours.entry_kind_id = kinds.kind_id
    cross join (select session_gap_us from {{ settings }})
{%- endmacro %}


{# Where the anonymous id stands for the customer, sessions still take the links made after the
   as-of time. Two devices' buckets may overlap, so a pause is counted from the latest end so far. #}
{% macro uplift_stitch_buckets(buckets, columns, links, settings) -%}
    {%- set customer_id = 'coalesce(links.customer_id, buckets.customer_id)' -%}
    select
        {{ customer_id }} as customer_id,
        {%- for column in columns %}
        buckets.{{ column }},
        {%- endfor %}
        coalesce(
            buckets.started_us - settings.session_gap_us >= max(buckets.ended_us) over (
                partition by {{ customer_id }} order by buckets.started_us, buckets.entry_kind_id
                rows between unbounded preceding and 1 preceding
            ),
            true
        ) as is_session_start,
        false as is_session_end
    from {{ buckets }} as buckets
    cross join {{ settings }} as settings
    left join {{ links }} as links on buckets.customer_id = links.anonymous_id
    where
        links.anonymous_id is null
        or {{ uplift_is_in_link_period('buckets.first_known_us', 'buckets.started_us') }}
{%- endmacro %}


{% macro uplift_list_bucket_columns() %}
    {% set columns = [
        'started_us', 'duration_us', 'first_known_offset_us', 'last_known_offset_us', 'pause_us',
        'is_session_end', 'entry_kind_key',
    ] %}
    {% for name in ['event', 'product'] + uplift_list_event_types() %}
        {% do columns.append(name ~ '_count') %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# One row per weekly snapshot whose customer ordered within its outcome window. The join is by
   day, which is far cheaper than one by range. #}
{% macro uplift_select_snapshot_buyers(order_events, snapshot_dates) -%}
    select distinct
        orders.customer_id,
        window_days.as_of
    from {{ order_events }} as orders
    inner join (
        select
            *,
            {{ uplift_to_day(uplift_to_micros('as_of')) }} + day_offset as day
        from {{ snapshot_dates }}
        cross join range(92) as offsets (day_offset)
        where
            {{ uplift_to_day(uplift_to_micros('as_of')) }} + day_offset
            <= {{ uplift_to_day(uplift_to_micros('closes_at')) }}
    ) as window_days
        on
            {{ uplift_to_day('orders.occurred_us') }} = window_days.day
            and orders.occurred_us >= {{ uplift_to_micros('window_days.as_of') }}
            and orders.occurred_us < {{ uplift_to_micros('window_days.closes_at') }}
    where orders.is_order
{%- endmacro %}
