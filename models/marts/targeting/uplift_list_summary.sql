-- One row per campaign with scores and economics: the list's profit, what its random draws cost,
-- and the smallest shortfall in profit that they can detect (5% level, 80% power), or why it is
-- empty.
with release as (
    select * from {{ ref('persuadable', 'int_uplift__candidate_release') }}
),

policy as (
    select * from {{ ref('persuadable', 'int_uplift__policy_values') }}
    where policy = 'uplift'
),

unrandomised as (
    select
        campaign,
        sum(unrandomised_profit) as modelled_profit,
        sqrt(avg(case when target_number >= 0 then value * value end)) as target_value
    from {{ ref('persuadable', 'int_uplift__allocations') }}
    group by campaign
),

outcomes as (
    select
        examples.campaign,
        avg(examples.outcome * examples.outcome) - power(avg(examples.outcome), 2) as variance
    from {{ ref('persuadable', 'int_uplift__experiment_examples') }} as examples
    inner join policy on examples.campaign = policy.campaign
    where examples.is_training_example
    group by examples.campaign
)

select
    policy.contacts,
    policy.cost,
    release.promised_profit,
    policy.profit,
    policy.ci_low,
    policy.ci_high,
    case
        when policy.contacts = 0 then 0
        else round(greatest(unrandomised.modelled_profit - policy.modelled_profit, 0), 4)
    end as cost_of_learning,
    round(2.8 * unrandomised.target_value * policy.contacts * sqrt(
        outcomes.variance
        * (1 / nullif(policy.contacts, 0) + 1 / nullif(release.held_back_count, 0))
    ), 2) as detectable_profit,
    policy.no_list_reason,
    policy.campaign
from policy
inner join release on policy.campaign = release.campaign
left join unrandomised on policy.campaign = unrandomised.campaign
left join outcomes on policy.campaign = outcomes.campaign
