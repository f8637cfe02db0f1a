-- The extra buyers that each way of choosing 30% of the demo's customers truly brings.
with truth as (
    select * from {{ source('uplift_inputs', 'demo_truth') }}
),

scores as (
    select * from {{ ref('persuadable', 'uplift_scores') }}
    where campaign = 'promotion'
),

ranked as (
    select
        truth.true_uplift,
        percent_rank() over (order by scores.uplift desc, scores.raw_uplift desc) as by_uplift,
        percent_rank() over (order by propensities.propensity desc) as by_propensity
    from truth
    inner join scores on truth.customer_id = scores.customer_id
    inner join {{ ref('persuadable', 'uplift_propensity') }} as propensities
        on truth.customer_id = propensities.customer_id
)

select
    sum(case when by_uplift < 0.3 then true_uplift end) as top_by_uplift,
    sum(case when by_propensity < 0.3 then true_uplift end) as top_by_propensity,
    0.3 * sum(true_uplift) as at_random,
    sum(true_uplift) as everyone
from ranked
