-- How many customers are in each segment, and what would contacting them all add?
select
    campaign,
    arm,
    segment,
    count(*) as customer_count,
    avg(uplift) as mean_uplift,
    sum(uplift) as added_outcome
from {{ ref('persuadable', 'uplift_scores') }}
group by campaign, arm, segment
order by campaign asc, arm asc, mean_uplift desc
