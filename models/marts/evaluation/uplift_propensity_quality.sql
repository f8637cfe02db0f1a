-- One row: the propensity model on later weeks, beside a recency-frequency baseline.
select
    model_version,
    {{ uplift_unnest('quality') }}
from {{ ref('persuadable', 'int_uplift__propensity_model') }}
