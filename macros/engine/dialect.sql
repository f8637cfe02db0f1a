{# Everything that the engines spell differently. Each default is DuckDB's. #}

{% macro uplift_literal(text) -%}
    {{ adapter.dispatch('uplift_literal', 'persuadable')(text) }}
{%- endmacro %}
{% macro default__uplift_literal(text) %}'{{ text | replace("'", "''") }}'{% endmacro %}
{% macro spark__uplift_literal(text) %}{{ adapter.quote_literal(text) }}{% endmacro %}


{# A pseudo-random integer below 2^48, and the same on every engine. #}
{% macro uplift_hash_key(salt, key) -%}
    {{ adapter.dispatch('uplift_hash_key', 'persuadable')("substr(md5(concat(" ~ salt ~ ", ':', " ~ key ~ ")), 1, 12)") }}
{%- endmacro %}
{% macro default__uplift_hash_key(hex) %}cast(concat('0x', {{ hex }}) as bigint){% endmacro %}
{% macro spark__uplift_hash_key(hex) %}cast(conv({{ hex }}, 16, 10) as bigint){% endmacro %}


{# 62 bits that change with the values. They differ by engine, so no result may rest on them. #}
{% macro uplift_hash(columns) -%}
    {{ adapter.dispatch('uplift_hash', 'persuadable')(columns) }}
{%- endmacro %}
{% macro default__uplift_hash(columns) -%}
    cast(hash(hash({{ columns | join(', ') }})) >> 2 as bigint)
{%- endmacro %}
{# Spark's hash passes over a null, and would not notice which of the values it was. #}
{% macro spark__uplift_hash(columns) -%}
    shiftrightunsigned(xxhash64({{ columns | join(', ') }}, {{ columns | join(' is null, ') }} is null), 2)
{%- endmacro %}


{% macro uplift_format_count(number) -%}
    {{ adapter.dispatch('uplift_format_count', 'persuadable')('cast(round(' ~ number ~ ') as bigint)') }}
{%- endmacro %}
{% macro default__uplift_format_count(integer) %}format('{:,}', {{ integer }}){% endmacro %}
{% macro spark__uplift_format_count(integer) %}format_number({{ integer }}, 0){% endmacro %}


{# Times have no zone, so that no setting of the session can move them. #}
{% macro uplift_utc_now() %}{{ adapter.dispatch('uplift_utc_now', 'persuadable')() }}{% endmacro %}
{% macro default__uplift_utc_now() %}timezone('UTC', now()){% endmacro %}
{% macro spark__uplift_utc_now() %}
    {{- spark__uplift_from_micros('unix_micros(current_timestamp())') -}}
{% endmacro %}


{# Engines disagree on date differences, so all time arithmetic is in epoch microseconds. #}
{% macro uplift_to_micros(time) -%}
    {{ adapter.dispatch('uplift_to_micros', 'persuadable')(time) }}
{%- endmacro %}
{% macro default__uplift_to_micros(time) %}epoch_us({{ time }}){% endmacro %}
{# timestampdiff would go by the session's zone, and move times in the hour that summer time skips. #}
{% macro spark__uplift_to_micros(time) -%}
    (({{ time }} - timestamp_ntz '1970-01-01') div interval '0.000001' second)
{%- endmacro %}

{% macro uplift_from_micros(micros) -%}
    {{ adapter.dispatch('uplift_from_micros', 'persuadable')(micros) }}
{%- endmacro %}
{% macro default__uplift_from_micros(micros) %}make_timestamp({{ micros }}){% endmacro %}
{% macro spark__uplift_from_micros(micros) -%}
    (timestamp_ntz '1970-01-01' + interval '0.000001' second * ({{ micros }}))
{%- endmacro %}


{# Integer division of two positive numbers. #}
{% macro uplift_divide(dividend, divisor) -%}
    (({{ dividend }}) {{ adapter.dispatch('uplift_divide', 'persuadable')() }} ({{ divisor }}))
{%- endmacro %}
{% macro default__uplift_divide() %}//{% endmacro %}
{% macro spark__uplift_divide() %}div{% endmacro %}


{% macro uplift_replace_all(text, pattern, replacement) -%}
    regexp_replace(
        {{- text }}, {{ uplift_literal(pattern) }}, {{ uplift_literal(replacement) }}
        {{- adapter.dispatch('uplift_global_flag', 'persuadable')() -}}
    )
{%- endmacro %}
{% macro default__uplift_global_flag() %}, 'g'{% endmacro %}
{% macro spark__uplift_global_flag() %}{% endmacro %}


{# Between UTC and the clock time in `zone`. Neither carries a time zone. #}
{% macro uplift_convert_zone(timestamp, from_zone, to_zone) -%}
    {{ adapter.dispatch('uplift_convert_zone', 'persuadable')(timestamp, from_zone, to_zone) }}
{%- endmacro %}
{% macro default__uplift_convert_zone(timestamp, from_zone, to_zone) -%}
    timezone({{ to_zone }}, timezone({{ from_zone }}, {{ timestamp }}))
{%- endmacro %}
{% macro spark__uplift_convert_zone(timestamp, from_zone, to_zone) -%}
    convert_timezone({{ from_zone }}, {{ to_zone }}, {{ timestamp }})
{%- endmacro %}


{# A select-list item that gives a row for each struct of a list, and a column for each field. #}
{% macro uplift_unnest(column) -%}
    {{ adapter.dispatch('uplift_unnest', 'persuadable')(column) }}
{%- endmacro %}
{% macro default__uplift_unnest(column) %}unnest({{ column }}, max_depth := 2){% endmacro %}
{% macro spark__uplift_unnest(column) %}inline({{ column }}){% endmacro %}


{# Keeps DuckDB from storing a large CTE that is read twice. Spark never does. #}
{% macro uplift_not_materialized() -%}
    {{ adapter.dispatch('uplift_not_materialized', 'persuadable')() }}
{%- endmacro %}
{% macro default__uplift_not_materialized() %}not materialized{% endmacro %}
{% macro spark__uplift_not_materialized() %}{% endmacro %}


{# A true condition that has a CTE computed once. Spark inlines any that it takes for deterministic. #}
{% macro uplift_compute_once() -%}
    {{ adapter.dispatch('uplift_compute_once', 'persuadable')() }}
{%- endmacro %}
{% macro default__uplift_compute_once() %}true{% endmacro %}
{% macro spark__uplift_compute_once() %}rand(0) < 2{% endmacro %}


{# Select-list items that turn each row into one for each item of the equally long `lists`. #}
{% macro uplift_unpivot(lists) -%}
    {{ adapter.dispatch('uplift_unpivot', 'persuadable')(lists) }}
{%- endmacro %}
{% macro default__uplift_unpivot(lists) -%}
    {% for name, items in lists.items() -%}
        unnest([{{ items | join(', ') }}]) as {{ name }}{{ ', ' if not loop.last }}
    {%- endfor %}
{%- endmacro %}
{% macro spark__uplift_unpivot(lists) -%}
    {%- set count = lists.values() | first | length -%}
    stack({{ count }}
        {%- for index in range(count) %}{% for items in lists.values() %}, {{ items[index] }}{% endfor %}{% endfor -%}
    ) as ({{ lists | join(', ') }})
{%- endmacro %}
