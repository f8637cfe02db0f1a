{# One row per scored customer, with the propensity under the latest calibrator. #}
{% macro uplift_select_propensities(predictions, calibrators) -%}
    select
        predictions.customer_id,
        1 / (1 + exp(-(latest.slope * predictions.raw_score + latest.intercept))) as propensity,
        predictions.model_version
    from {{ predictions }} as predictions
    cross join (
        select
            max_by(slope, effective_from) as slope,
            max_by(intercept, effective_from) as intercept
        from {{ calibrators }}
    ) as latest
    where predictions.is_scored
{%- endmacro %}
