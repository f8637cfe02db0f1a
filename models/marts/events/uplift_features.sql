{{ config(materialized='uplift_view') }}

{% set catalog = uplift_read_rows(ref('persuadable', 'int_uplift__feature_catalog')) -%}

-- One row per customer and as-of time, with the features that the log supports.
select
    customer_id,
    {% for feature in catalog if feature.source == 'events' and feature.is_supported -%}
        {{ feature.column_name }},
    {% endfor -%}
    as_of
from {{ ref('persuadable', 'int_uplift__event_features') }}
