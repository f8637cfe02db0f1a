-- One row per arm and decile of the held-out customers: predicted beside observed uplift.
select
    model_version,
    {{ uplift_unnest('deciles') }},
    campaign
from {{ ref('persuadable', 'int_uplift__uplift_model') }}
