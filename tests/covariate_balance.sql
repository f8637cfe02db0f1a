-- Blocks the release when a feature differs between the arms both beyond chance and by enough to
-- matter. The threshold is 0.001 by default, divided by the number of experiments.
select
    gate.subject,
    balance.p_value,
    gate.threshold,
    balance.distance
from {{ ref('persuadable', 'int_uplift__gate') }} as gate
left join {{ ref('persuadable', 'uplift_balance') }} as balance
    on gate.subject in (balance.feature, concat(balance.experiment_id, ': ', balance.feature))
where
    gate.check_name = 'covariate_balance'
    and gate.is_blocking
    and (
        (balance.p_value < gate.threshold and balance.distance > 0.05)
        -- The check gave no result.
        or (gate.value is null and gate.status = 'fail')
    )
