{{ config(materialized='uplift_view') }}

{% set catalog = uplift_read_rows(ref('persuadable', 'int_uplift__feature_catalog')) -%}
{% set day = uplift_micros_in('day') -%}

-- One row per customer and time, with every feature of the log.
{% if uplift_has_events() -%}
    {% set totals = ref('persuadable', 'int_uplift__feature_totals') -%}
    {% set total_columns = uplift_list_columns(totals, '.*') -%}
    with features as (
        select
            *,
            {% for days in [7, 28, 84] -%}
                {% set w = '_' ~ days ~ 'd' -%}
                {% set visits = 'nullif(visits' ~ w ~ ', 0)' -%}
                {% if days > 7 -%}
                    active_us{{ w }} / 6e7 as minutes{{ w }},
                    product_views{{ w }} / {{ visits }} as views_per_visit{{ w }},
                    orders{{ w }} / {{ visits }} as orders_per_visit{{ w }},
                    mobile{{ w }} / {{ visits }} as mobile_share{{ w }},
                    email{{ w }} / {{ visits }} as email_share{{ w }},
                    paid{{ w }} / {{ visits }} as paid_share{{ w }},
                    visits_{{ loop.previtem }}d / {{ visits }} as visit_trend{{ w }},
                    cast(revenue{{ w }} as double) / nullif(orders{{ w }}, 0) as order_value{{ w }},
                    case when orders{{ w }} > 0 then since_order_us / {{ day }} end
                        as days_since_order{{ w }},
                {% endif -%}
                case when events{{ w }} > 0 then since_visit_us / {{ day }} end
                    as days_since_visit{{ w }},
            {% endfor -%}
            nullif(tenure_us, 0) / {{ day }} as tenure_days
        from {{ totals }}
    )

    select
        customer_id,
        as_of,
        cache_key,
        is_snapshot,
        is_scored,
        {% for feature in catalog if feature.window_days -%}
            {% set prefix = 'own_' if 'own_' ~ feature.column_name in total_columns else '' -%}
            cast({{ prefix ~ feature.column_name }} as double) as {{ feature.column_name }},
        {% endfor -%}
        tenure_days,
        orders_7d > 0 as has_just_ordered,
        events_28d > 0 as is_active
    from features
{%- else -%}
    {{ uplift_select_no_rows({
        'string': 'customer_id', 'timestamp': 'as_of', 'bigint': 'cache_key',
        'double': 'tenure_days', 'boolean': 'is_snapshot is_scored has_just_ordered is_active',
    }) }}
{%- endif %}
