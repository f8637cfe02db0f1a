{# What the randomisation tests need to know about a group of assignments. #}
{% macro uplift_sum_probabilities() -%}
    count(*) as unit_count,
    sum(probability) as p_sum,
    sum(probability * (1 - probability)) as p_variance_sum,
    sum(probability / nullif(1 - probability, 0)) as odds_sum,
    sum(1 / probability) as weight_sum,
    sum(1 / (probability * probability)) as weight_square_sum
{%- endmacro %}


{# Changes when any row's hash key or value does. Integers, so the order of addition cannot matter. #}
{% macro uplift_checksum(hash_key, value) -%}
    sum(
        ({{ hash_key }} % 999983)
        * (1 + abs(coalesce(try_cast(round(({{ value }}) * 1e6) as bigint), 0)) % 999983)
    )
{%- endmacro %}


{# Sums of unit values, such as "y", and of their products, such as "yd". #}
{% macro uplift_sum_moments(names) -%}
    {%- for name in names -%}
        sum({{ name | list | join(' * ') }}) as {{ name }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
