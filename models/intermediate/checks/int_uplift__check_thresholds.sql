-- One row per check: what it needs, its advice, and its thresholds with the user's overrides.
with defaults as (
    select * from {{ ref('persuadable', 'uplift_default_rules') }}
),

overrides as (
    select {{ uplift_unnest('thresholds') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
)

select
    defaults.check_name,
    defaults.needs,
    cast(coalesce(overrides.warn_at, defaults.warn_at) as double) as warn_at,
    cast(coalesce(overrides.fail_at, defaults.fail_at) as double) as fail_at,
    defaults.advice
from defaults
left join overrides on defaults.check_name = overrides.check_name
