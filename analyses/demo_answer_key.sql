-- The demo's hidden types beside what the model found, without ever seeing them.
with truth as (
    select * from {{ source('uplift_inputs', 'demo_truth') }}
),

scores as (
    select * from {{ ref('persuadable', 'uplift_scores') }}
    where campaign = 'promotion'
)

select
    truth.customer_type,
    count(*) as customer_count,
    avg(truth.true_uplift) as true_uplift,
    avg(scores.uplift) as predicted_uplift,
    avg(case when scores.segment = truth.customer_type then 1 else 0 end) as share_named_rightly
from truth
inner join scores on truth.customer_id = scores.customer_id
group by truth.customer_type
order by true_uplift desc, truth.customer_type asc
