{# An integer whose bit n is set if the row is in the audience of campaign number n. #}
{% macro uplift_build_audience_mask(inputs) -%}
    cast(-1 as bigint)
    {%- for audience in uplift_read_items(inputs, 'audiences') %}
    - case
        when ({{ audience.condition }}
        ) then 0 else {{ 2 ** audience.campaign_number }}
    end
    {%- endfor %}
{%- endmacro %}


{% macro uplift_is_in_audience(mask, campaign_number) -%}
    (({{ mask }} >> cast({{ campaign_number }} as int)) & 1) = 1
{%- endmacro %}


{# `values` maps each campaign to SQL. Where they all agree, the result has no `case`. #}
{% macro uplift_choose_by_campaign(values) -%}
    {%- if values.values() | unique | list | length == 1 -%}
        {{ values.values() | first }}
    {%- else -%}
        case campaign
            {%- for name, value in values.items() %} when '{{ name }}' then {{ value }}{% endfor %} end
    {%- endif -%}
{%- endmacro %}


{# Extends a gated model by its own rows of each scope that a failed check holds back. #}
{% macro uplift_keep_held_back_rows(releases, scope='campaign') %}
    {% set rows = uplift_read_rows(releases) %}
    {% set held_back = rows | rejectattr('is_released') | map(attribute='campaign') | list %}
    {% set has_new_list = rows | selectattr('is_released') | selectattr('has_list') | list %}
    {% if held_back and uplift_list_columns(this, 'propensity|campaign') %}
        union all
        select
            {% for name in model.columns -%}
                {{ 'false' if name == 'is_latest' and has_new_list else name }}{{ ',' if not loop.last }}
            {% endfor -%}
        from {{ this }}
        where {{ scope }} in ({{ uplift_join_literals(held_back) }})
    {% endif %}
{% endmacro %}


{# Whether `id` is in the global holdout. `listed_id` is its match among the holdout input's ids. #}
{% macro uplift_is_in_holdout(id, listed_id) -%}
    coalesce(
        {{ uplift_hash_key("'holdout'", uplift_match_key(id)) }} < settings.holdout_share * power(2, 48),
        {{ listed_id }} is not null
    )
{%- endmacro %}


{% macro uplift_select_holdout_keys(holdout) -%}
    select distinct {{ uplift_match_key('raw_customer_id') }} as match_key from {{ holdout }}
{%- endmacro %}


{% macro uplift_format_month(time, timezone) -%}
    coalesce(substr(cast({{ uplift_convert_zone(time, "'UTC'", timezone) }} as string), 1, 7), '')
{%- endmacro %}
