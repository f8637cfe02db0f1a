{# Whether the models of the event log are enabled. An erasure must reach their tables, also when
   its command does not give uplift_events. #}
{% macro uplift_has_events() %}
    {% set is_demo = var('uplift_demo', project_name == 'persuadable')
        and var('uplift_experiment', none) is none and var('uplift_customers', none) is none %}
    {{ return(
        true if is_demo or var('uplift_events', none) is not none or var.has_var('uplift_erase')
        else false
    ) }}
{% endmacro %}


{# The model `name`, or where it is disabled, no rows of the columns that other models read. #}
{% macro uplift_ref_events(name) %}
    {% if uplift_has_events() %}
        {{ return(ref('persuadable', name)) }}
    {% endif %}
    {% set count_columns = uplift_list_event_types() | join('_count ') ~ '_count' %}
    {% set columns = {
        'event_checks': {'string': 'check_name subject status finding', 'double': 'value threshold'},
        'event_customers': {
            'string': 'customer_id', 'timestamp': 'first_seen_at', 'bigint': 'hash_key',
            'double': 'sample_share', 'boolean': 'is_seen is_sampled',
        },
        'event_days': {'bigint': 'known_day checksum', 'boolean': 'is_usable'},
        'event_types': {
            'string': 'device channel unreadable_feature', 'boolean': 'is_mobile',
            'timestamp': 'first_at last_at first_identified_at',
            'bigint': 'event_type kind_id kind_key row_count reject_count unreadable_feature_count',
        },
        'identity_links': {'string': 'customer_id anonymous_id'},
        'logged_outcomes': {
            'string': 'experiment_id customer_id', 'double': 'revenue',
            'bigint': 'order_count visit_count cart_count',
        },
        'order_events': {
            'string': 'customer_id', 'bigint': 'occurred_us', 'double': 'revenue',
            'boolean': 'is_order',
        },
        'session_buckets': {
            'string': 'customer_id', 'boolean': 'is_session_end',
            'bigint': 'started_us duration_us first_known_offset_us pause_us entry_kind_key '
                ~ 'event_count product_count ' ~ count_columns,
        },
        'snapshot_bin_counts': {
            'string': 'period column_name category', 'double': 'cut_point',
            'bigint': 'customer_count',
        },
    } %}
    {{ return('(' ~ uplift_select_no_rows(columns[name.removeprefix('int_uplift__')]) ~ ')') }}
{% endmacro %}


{# `columns` maps each type to the names of its columns. #}
{% macro uplift_select_no_rows(columns) -%}
    {%- set items = [] -%}
    {%- for type, names in columns.items() %}{% for name in names.split() -%}
        {%- set null_value = uplift_from_micros('cast(null as bigint)') if type == 'timestamp'
            else 'cast(null as ' ~ type ~ ')' -%}
        {%- do items.append(null_value ~ ' as ' ~ name) -%}
    {%- endfor %}{% endfor -%}
    select {{ items | join(', ') }} where false
{%- endmacro %}
