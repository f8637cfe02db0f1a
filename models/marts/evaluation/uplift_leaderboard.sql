-- One row per model version, learner and arm, judged on held-out customers.
select
    model_version,
    {{ uplift_unnest('leaderboard') }},
    campaign
from {{ ref('persuadable', 'int_uplift__uplift_model') }}
