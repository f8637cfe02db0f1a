{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='sync_all_columns',
    pre_hook="{{ persuadable.uplift_delete_stale_rows('cache_key', persuadable.uplift_select_cache_keys(
        ref('persuadable', 'int_uplift__snapshot_dates'), ref('persuadable', 'int_uplift__feature_spine')
    )) }}",
) }}

{% set events = uplift_select_events(
    ref('persuadable', 'int_uplift__stored_events'),
    ref('persuadable', 'int_uplift__duplicate_events'),
    ref('persuadable', 'int_uplift__identity_links'),
    ref('persuadable', 'int_uplift__event_cutoff'),
) -%}
{% set buckets = ref('persuadable', 'int_uplift__session_buckets') -%}
{% set event_types = ref('persuadable', 'int_uplift__event_types') -%}
{% set settings = ref('persuadable', 'stg_uplift__settings') -%}
{% set custom_columns = uplift_list_columns(buckets, 'own_.*') -%}
{% set day = uplift_micros_in('day') -%}
{% set pending_weeks = uplift_select_pending(
    'select * from ' ~ ref('persuadable', 'int_uplift__snapshot_dates')
    ~ ' where cache_key is not null',
    'cache_key',
) -%}
{% set pending_spine = uplift_select_pending(
    'select * from ' ~ ref('persuadable', 'int_uplift__feature_spine'), 'cache_key'
) -%}
{% set days_to_read -%}
    select {{ uplift_to_day('min(as_of_us)') }} - 91 as day from ({{ pending_spine }})
    union all
    select {{ uplift_to_day(uplift_to_micros('min(as_of)')) }} - 91 from ({{ pending_weeks }})
{%- endset -%}
{% set first_day = uplift_read_values('(' ~ days_to_read ~ ')', 'day', 'day is not null')
    | first | default(1000000) | int -%}
{#- The stem of each feature that is a sum over buckets, its summand, and its shortest window. -#}
{% set sums = [
    ('events', 'event_count', 7), ('visits', 'visit_count', 7),
    ('product_views', 'product_view_count', 7), ('cart_adds', 'add_to_cart_count', 7),
    ('searches', 'search_count', 28), ('checkouts', 'checkout_count', 28),
    ('refunds', 'refund_count', 28), ('active_us', 'active_us', 28), ('mobile', 'mobile_count', 28),
    ('email', 'email_count', 28), ('paid', 'paid_count', 28),
] -%}

-- One row per customer and time, with the totals that the features follow from. Each looks back
-- over a bounded window, and at nothing from that time on. Rows are kept under their cache_key.
with weeks as (
    {{ pending_weeks }}
),

requests as (
    {{ pending_spine }}
    union all
    select
        customers.customer_id,
        {{ uplift_to_micros('weeks.as_of') }} as as_of_us,
        true as is_snapshot,
        false as is_scored,
        weeks.cache_key
    from {{ ref('persuadable', 'int_uplift__event_customers') }} as customers
    inner join weeks on customers.first_seen_at < weeks.as_of
    where customers.is_sampled
),

-- Constants, so that the scans skip what no window reaches.
recent_events as {{ uplift_not_materialized() }} (
    select * from ({{ events }})
    where occurred_us >= {{ first_day * day }}
),

recent_buckets as {{ uplift_not_materialized() }} (
    select * from {{ buckets }}
    where started_us >= {{ first_day * day }}
),

spine as (
    {{ uplift_assign_histories('requests', 'recent_buckets', settings) }}
),

visible_buckets as (
    {{ uplift_select_visible_buckets(
        'spine', 'recent_events', 'recent_buckets', event_types, settings, custom_columns
    ) }}
),

activity as (
    select
        request_id,
        {% for stem, column, shortest in sums %}{% for days in [7, 28, 84] if days >= shortest -%}
            {{ uplift_sum_window('cast(' ~ column ~ ' as double)', days) }}
                as {{ stem }}_{{ days }}d,
        {% endfor %}{% endfor -%}
        {% for column in custom_columns %}{% for days in [7, 28, 84] -%}
            {{ uplift_sum_window(column, days) }} as {{ column }}_{{ days }}d,
        {% endfor %}{% endfor -%}
        {{ uplift_mask_days('visit', 'true') }},
        {{ uplift_mask_days('cart', 'add_to_cart_count > 0') }},
        max(ended_us) as last_event_us
    from visible_buckets
    group by request_id
),

visible_orders as (
    select
        spine.request_id,
        orders.occurred_us,
        orders.is_order,
        orders.revenue,
        {{ uplift_to_day('spine.as_of_us - 1 - orders.occurred_us') }} as age_days
    from {{ ref('persuadable', 'int_uplift__order_events') }} as orders
    inner join spine
        on
            orders.customer_id = spine.customer_id
            and orders.occurred_us >= spine.as_of_us - {{ 84 * day }}
            and orders.known_us < spine.as_of_us
    where orders.occurred_us >= {{ first_day * day }}
),

orders as (
    select
        request_id,
        {% for days in [7, 28, 84] -%}
            {{ uplift_sum_window('cast(is_order as int)', days) }} as orders_{{ days }}d,
            {{ uplift_sum_window('revenue', days) }} as revenue_{{ days }}d,
        {% endfor -%}
        {{ uplift_mask_days('order', 'is_order') }},
        max(case when is_order then occurred_us end) as last_order_us
    from visible_orders
    group by request_id
),

products as (
    {{ uplift_count_products('spine', 'recent_events') }}
)

select
    spine.customer_id,
    {{ uplift_from_micros('spine.as_of_us') }} as as_of,
    spine.cache_key,
    spine.is_snapshot,
    spine.is_scored,
    {% for days in [7, 28, 84] -%}
        {% set w = '_' ~ days ~ 'd' -%}
        {% for stem, _, shortest in sums if days >= shortest -%}
            cast(coalesce(activity.{{ stem ~ w }}, 0) as bigint) as {{ stem ~ w }},
        {% endfor -%}
        {% for column in custom_columns -%}
            {#- The order of addition moves the last digit of a sum of fractions. -#}
            round(coalesce(activity.{{ column ~ w }}, 0), 6) as {{ column ~ w }},
        {% endfor -%}
        cast(coalesce(orders.orders{{ w }}, 0) as int) as orders{{ w }},
        cast(coalesce(orders.revenue{{ w }}, 0) as decimal(18, 4)) as revenue{{ w }},
        {{ uplift_count_days('visit_days_%s', days) }} as active_days{{ w }},
        {% if days > 7 -%}
            {{ uplift_count_days('cart_days_%s & ~coalesce(order_days_%s, 0)', days) }}
                as abandoned_carts{{ w }},
            cast(coalesce(products.products{{ w }}, 0) as int) as products{{ w }},
        {% endif -%}
    {% endfor -%}
    spine.as_of_us - activity.last_event_us as since_visit_us,
    spine.as_of_us - orders.last_order_us as since_order_us,
    greatest(
        spine.as_of_us
        - {{ uplift_to_micros('least(customers.first_signed_up_at, seen.first_seen_at)') }},
        0
    ) as tenure_us
from spine
left join activity on spine.request_id = activity.request_id
left join orders on spine.request_id = orders.request_id
left join products on spine.request_id = products.request_id
left join {{ ref('persuadable', 'int_uplift__event_customers') }} as seen
    on spine.customer_id = seen.customer_id
left join {{ ref('persuadable', 'int_uplift__customers') }} as customers
    on spine.customer_id = customers.customer_id
