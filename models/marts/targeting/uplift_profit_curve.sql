-- One row per size of list, best customers first, whatever the budget.
select
    contacts,
    cost,
    profit,
    ci_low,
    ci_high,
    campaign
from {{ ref('persuadable', 'int_uplift__policy_values') }}
where policy = 'curve'
