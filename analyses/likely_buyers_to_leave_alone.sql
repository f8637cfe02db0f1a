-- Of the tenth most likely to buy, how many does our list leave alone, and why?
with ranked as (
    select
        customer_id,
        percent_rank() over (order by propensity desc) as place
    from {{ ref('persuadable', 'uplift_propensity') }}
)

select
    decisions.decision,
    decisions.reason,
    count(*) as customer_count
from ranked
inner join {{ ref('persuadable', 'uplift_decisions') }} as decisions
    on ranked.customer_id = decisions.customer_id
where ranked.place < 0.1
group by decisions.decision, decisions.reason
order by customer_count desc
