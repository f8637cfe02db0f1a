-- One row per arm and feature: how much it moves the uplift.
select
    model_version,
    {{ uplift_unnest('drivers') }},
    campaign
from {{ ref('persuadable', 'int_uplift__uplift_model') }}
