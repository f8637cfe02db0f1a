-- One row per customer in the first experiment, drawn and split at random. A customer's side of
-- the split follows from their own hash key, so others who join the pool cannot change it.
with design as (
    select * from {{ ref('persuadable', 'int_uplift__first_experiment_design') }}
),

pool as (
    select
        population.customer_id,
        population.hash_key,
        population.hash_key % 1000000 * (design.treated_count + design.control_count)
        < 1000000 * design.treated_count as is_treated
    from {{ ref('persuadable', 'int_uplift__scoring_population') }} as population
    cross join design
    where population.is_in_first_experiment_pool
),

total as (
    select count(*) as customer_count from pool
),

ranked as (
    select
        pool.*,
        row_number() over (partition by pool.is_treated order by pool.hash_key, pool.customer_id)
            as arm_rank
    from pool
    cross join design
    cross join total
    -- Only the customers who could be chosen are sorted.
    where {{ uplift_is_sampled(
        'pool.hash_key',
        '1000 + 1.2 * (design.treated_count + design.control_count)',
        'total.customer_count',
    ) }}
)

select
    design.campaign,
    ranked.customer_id,
    ranked.hash_key,
    design.arm as target_arm,
    case when ranked.is_treated then design.arm else 'control' end as arm,
    case when ranked.is_treated then coalesce(design.contact_cost, 0) else 0 end as contact_cost,
    case when ranked.is_treated then design.coupon_cost else 0 end as coupon_cost,
    count(*) over (partition by ranked.is_treated) / count(*) over () as probability
from ranked
inner join design
    on
        ranked.arm_rank
        <= case when ranked.is_treated then design.treated_count else design.control_count end
