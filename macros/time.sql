{% macro uplift_micros_in(unit) -%}
    {{ return({'hour': 3600, 'day': 86400, 'week': 604800}[unit] * 1000000) }}
{%- endmacro %}


{# The local date of a UTC timestamp, in days since 1970. #}
{% macro uplift_to_local_day(timestamp, zone) -%}
    {{ uplift_divide(
        uplift_to_micros(uplift_convert_zone(timestamp, "'UTC'", zone)), uplift_micros_in('day')
    ) }}
{%- endmacro %}


{# The UTC timestamp at which a local date begins. #}
{% macro uplift_from_local_day(day, zone) -%}
    {{ uplift_convert_zone(
        uplift_from_micros('(' ~ day ~ ') * ' ~ uplift_micros_in('day')), zone, "'UTC'"
    ) }}
{%- endmacro %}


{% macro uplift_format_day(day) -%}
    cast(cast({{ uplift_from_micros('(' ~ day ~ ') * ' ~ uplift_micros_in('day')) }} as date) as string)
{%- endmacro %}


{# The last Monday on or before `day`. Day 4 was a Monday. #}
{% macro uplift_floor_to_monday(day) -%}
    (({{ day }}) - (({{ day }}) - 4) % 7)
{%- endmacro %}


{# Whole days in `micros`. Of a time, that is its UTC date in days since 1970. #}
{% macro uplift_to_day(micros) -%}
    {{ uplift_divide(micros, uplift_micros_in('day')) }}
{%- endmacro %}


{# Whether the outcome window that a campaign opened at `opened_at` has yet to close. #}
{% macro uplift_is_open(opened_at, campaign, coverage) -%}
    coalesce(
        {{ uplift_to_micros(opened_at) }} + {{ campaign }}.outcome_days * {{ uplift_micros_in('day') }}
        > {{ coverage }}.now_us,
        false
    )
{%- endmacro %}
