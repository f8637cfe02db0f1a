{# The steps of `int_uplift__feature_totals`. #}

{# Adds `request_id` and `history_us` to `requests`. The stored buckets serve a time on the hour by
   which every earlier event had loaded, and `history_us` is then 0. Any other time needs buckets
   of its own, of just what was known then. #}
{% macro uplift_assign_histories(requests, session_buckets, settings) -%}
    with awaiting_events as (
        select distinct
            requests.customer_id,
            requests.as_of_us
        from {{ requests }} as requests
        inner join {{ session_buckets }} as buckets
            on
                requests.customer_id = buckets.customer_id
                and requests.as_of_us > buckets.started_us
                and requests.as_of_us <= buckets.started_us + buckets.last_known_offset_us
        where buckets.last_known_offset_us > buckets.duration_us
    )

    select
        requests.*,
        {{ uplift_hash(['requests.customer_id', 'requests.as_of_us']) }} as request_id,
        case
            when
                awaiting_events.customer_id is not null
                or (requests.as_of_us - settings.hour_origin_us) % {{ uplift_micros_in('hour') }} <> 0
                then requests.as_of_us
            else 0
        end as history_us
    from {{ requests }} as requests
    cross join {{ settings }} as settings
    left join awaiting_events
        on
            requests.customer_id = awaiting_events.customer_id
            and requests.as_of_us = awaiting_events.as_of_us
    where {{ uplift_compute_once() }}
{%- endmacro %}


{# One row per request and bucket of its longest window. #}
{% macro uplift_select_visible_buckets(
    spine, events, session_buckets, event_types, settings, custom_columns
) -%}
    {%- set window = 84 * uplift_micros_in('day') -%}
    {%- set columns = (uplift_list_bucket_columns() + custom_columns) | join(', ') -%}
    with known_events as (
        select
            events.*,
            requests.request_id,
            requests.as_of_us
        from {{ events }} as events
        inner join (
            select
                spine.*,
                spine.as_of_us - {{ window }} - settings.session_gap_us as earliest_us
            from {{ spine }} as spine
            cross join {{ settings }} as settings
            where spine.history_us > 0
        ) as requests
            on
                events.customer_id = requests.customer_id
                and events.occurred_us >= requests.earliest_us
                and events.known_us < requests.as_of_us
    ),

    point_in_time_buckets as (
        {{ uplift_select_session_buckets(
            'known_events', event_types, settings, 'request_id, as_of_us', 'as_of_us', custom_columns
        ) }}
    ),

    buckets as (
        select request_id, as_of_us, {{ columns }}
        from point_in_time_buckets
        where started_us >= as_of_us - {{ window }}
        union all
        select request_id, as_of_us, {{ columns }}
        from {{ session_buckets }} as stored
        inner join {{ spine }} as spine
            on
                stored.customer_id = spine.customer_id
                and stored.started_us >= spine.as_of_us - {{ window }}
                and stored.started_us < spine.as_of_us
        where spine.history_us = 0
    )

    select
        buckets.*,
        {{ uplift_to_day('as_of_us - 1 - started_us') }} as age_days,
        started_us + duration_us as ended_us,
        duration_us + coalesce(pause_us, 0) as active_us,
        {%- for name in ['mobile', 'email', 'paid'] %}
        cast(pause_us is null and is_{{ name }} as int) as {{ name }}_count,
        {%- endfor %}
        cast(pause_us is null as int) as visit_count
    from buckets
    inner join {{ event_types }} as event_types on buckets.entry_kind_key = event_types.kind_key
{%- endmacro %}


{% macro uplift_sum_window(value, days) -%}
    sum({{ value if days == 84 else 'case when age_days < ' ~ days ~ ' then ' ~ value ~ ' end' }})
{%- endmacro %}


{# Two aggregates of 42 bits, `<name>_days_0` and `<name>_days_1`. A bit is set for each age in days
   at which a row meets `condition`. #}
{% macro uplift_mask_days(name, condition) -%}
    {% for half in [0, 1] -%}
        bit_or(case
            when {{ condition }} and age_days {{ '>=' if half else '<' }} 42
                then cast(1 as bigint) << cast(age_days - {{ 42 * half }} as int)
        end) as {{ name }}_days_{{ half }}{{ ',' if loop.first }}
    {% endfor -%}
{%- endmacro %}


{# The set bits among the latest `days`. In `mask`, `%s` stands for the half. #}
{% macro uplift_count_days(mask, days) -%}
    cast(
        bit_count(coalesce({{ mask | replace('%s', '0') }}, 0) & {{ 2 ** ([days, 42] | min) - 1 }})
        {%- if days > 42 %} + bit_count(coalesce({{ mask | replace('%s', '1') }}, 0)){% endif %}
        as int
    )
{%- endmacro %}


{# One row per request, with the distinct products of each window. A customer's requests that are a
   whole number of weeks apart share one bit mask for each product, of the weeks in which it was
   seen. A mask has room for 50 such weeks and the 12 before them. #}
{% macro uplift_count_products(spine, events) -%}
    {%- set week = uplift_micros_in('week') -%}
    with requests as (
        select
            *,
            {{ uplift_hash([
                'customer_id', 'history_us', 'as_of_us % ' ~ week, uplift_divide('as_of_us', 50 * week),
            ]) }} as history_id
        from {{ spine }}
    ),

    histories as (
        select
            history_id,
            customer_id,
            min(as_of_us) - {{ 12 * week }} as from_us,
            max(as_of_us) as until_us
        from requests
        group by history_id, customer_id
    ),

    masks as (
        select
            histories.history_id,
            bit_or(cast(1 as bigint) << cast(
                {{ uplift_divide('events.occurred_us - histories.from_us', week) }} as int
            )) as week_mask
        from {{ events }} as events
        inner join histories
            on
                events.customer_id = histories.customer_id
                and events.occurred_us >= histories.from_us
                and events.known_us < histories.until_us
        where events.product_key is not null
        group by histories.history_id, events.product_key
    ),

    windows as (
        select
            requests.request_id,
            requests.history_id,
            cast({{ uplift_divide('requests.as_of_us - histories.from_us', week) }} as int) as week
        from requests
        inner join histories on requests.history_id = histories.history_id
    )

    select
        windows.request_id,
        count(case when ((masks.week_mask >> (windows.week - 4)) & 15) > 0 then 1 end) as products_28d,
        count(*) as products_84d
    from masks
    inner join windows on masks.history_id = windows.history_id
    where ((masks.week_mask >> (windows.week - 12)) & 4095) > 0
    group by windows.request_id
{%- endmacro %}
