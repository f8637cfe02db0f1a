-- One row per ranking, arm and share of the held-out customers contacted.
select
    model_version,
    {{ uplift_unnest('qini') }},
    campaign
from {{ ref('persuadable', 'int_uplift__uplift_model') }}
