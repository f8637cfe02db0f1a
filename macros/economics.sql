{# What a coupon is paid on: the outcome, or its absence if it is a yes/no harm such as churn. #}
{% macro uplift_count_redemptions(outcome, is_binary, outcome_sign) -%}
    case when {{ is_binary }} and {{ outcome_sign }} < 0 then 1 - {{ outcome }} else {{ outcome }} end
{%- endmacro %}


{# The arguments of a `coalesce`: a customer's own value of the outcome, and then the campaign's. #}
{% macro uplift_choose_value(customer, campaign) -%}
    case
        when {{ campaign }}.outcome = 'revenue' then {{ customer }}.customer_margin
        else {{ customer }}.customer_value_per_conversion
    end, {{ campaign }}.value
{%- endmacro %}
