-- Blocks the release when a feature's PSI is above its threshold: 0.25 by default, or what chance
-- alone can reach.
select
    subject as feature,
    value as psi,
    threshold
from {{ ref('persuadable', 'int_uplift__gate') }}
where
    check_name = 'feature_drift'
    and is_blocking
    and (
        (value > threshold and subject <> 'all features')
        -- The check gave no result.
        or (value is null and status = 'fail')
    )
