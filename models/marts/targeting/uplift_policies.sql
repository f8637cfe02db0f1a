-- One row per policy: what held-out customers say it would earn among the eligible ones.
select
    policy,
    contacts,
    cost,
    profit,
    ci_low,
    ci_high,
    promised_profit,
    campaign
from {{ ref('persuadable', 'int_uplift__policy_values') }}
where policy <> 'curve'
