-- One row per decile of propensity on later weeks: predicted beside observed.
select
    model_version,
    {{ uplift_unnest('reliability') }}
from {{ ref('persuadable', 'int_uplift__propensity_model') }}
