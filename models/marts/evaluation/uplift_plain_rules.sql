-- One row per arm and plain rule, with its effect on held-out customers.
select
    model_version,
    {{ uplift_unnest('plain_rules') }},
    campaign
from {{ ref('persuadable', 'int_uplift__uplift_model') }}
