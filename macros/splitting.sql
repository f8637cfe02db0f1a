{# How a hash key divides customers. Each purpose uses other digits, so they are independent. #}

{% macro uplift_is_test(hash_key) -%}
    {{ hash_key }} % 10 < 3
{%- endmacro %}

{% macro uplift_assign_fold(hash_key) -%}
    cast(floor({{ hash_key }} / 10) as bigint) % 5
{%- endmacro %}

{% macro uplift_assign_bucket(hash_key) -%}
    cast(floor({{ hash_key }} / 50) as bigint) % 200
{%- endmacro %}

{# True for about `max_count` of `total_count` rows, and for all when there are no more than that. #}
{% macro uplift_is_sampled(hash_key, max_count, total_count) -%}
    {{ hash_key }} / power(2, 48) * {{ total_count }} < {{ max_count }}
{%- endmacro %}
