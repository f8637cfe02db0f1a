{% set settings = ref('persuadable', 'stg_uplift__settings') -%}
{% set harms = uplift_read_rows(ref('persuadable', 'int_uplift__readout_plan'))
    | selectattr('cost') -%}
{% set moments = ['y', 'd', 'yy', 'yd', 'dd'] -%}
{% set keys = 'campaign, experiment_id, is_sent_list, month, is_open' -%}
{% set measures = {
    'converted': 'converted',
    'revenue': 'revenue',
    'gross_profit': 'value * outcome * outcome_sign - coupon_paid - observed_harm_cost',
} -%}

-- One row per experiment or sent list, day and treated arm with its cost, and one per month,
-- measure, side of the comparison and hash bucket with its weighted sums. They give the effect on
-- those contacted. While a window is open, they cover the outcomes so far.
with campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ settings }}
),

lists as (
    select distinct
        release_id,
        outcome,
        value,
        promised_outcome,
        promised_profit
    from {{ source('uplift_state', 'lists') }}
),

outcomes as {{ uplift_not_materialized() }} (
    select
        *,
        cast(0 as double)
        {% for harm in harms -%}
            + case
                when campaign = '{{ harm.campaign }}'
                    then {{ uplift_to_double(harm.cost) }} * coalesce({{ harm.numerator }}, 0)
                else 0
            end
        {% endfor -%}
            as observed_harm_cost
    from {{ ref('persuadable', 'int_uplift__outcomes') }}
),

weights as (
    select
        experiment_id,
        customer_id,
        sum(weight) as weight
    from {{ ref('persuadable', 'int_uplift__contact_weights') }}
    group by experiment_id, customer_id
),

customer_values as (
    select
        customer_id,
        customer_value_per_conversion,
        customer_margin
    from {{ ref('persuadable', 'int_uplift__customers') }}
    where coalesce(customer_value_per_conversion, customer_margin) is not null
),

entries as {{ uplift_not_materialized() }} (
    -- A sent list is valued as it was when it was made.
    select
        contact_log.campaign,
        contact_log.release_id as experiment_id,
        true as is_sent_list,
        contact_log.arm,
        contact_log.arm = 'control' as is_control,
        contact_log.sent_at,
        contact_log.contact_cost,
        contact_log.coupon_cost,
        contact_log.harm_cost,
        0 as observed_harm_cost,
        coalesce(contact_log.value, lists.value) as value,
        lists.outcome as outcome_name,
        weights.weight,
        outcomes.hash_key,
        outcomes.converted_so_far as converted,
        outcomes.revenue_so_far as revenue
    from {{ ref('persuadable', 'stg_uplift__contact_log') }} as contact_log
    inner join lists on contact_log.release_id = lists.release_id
    left join outcomes
        on
            contact_log.release_id = outcomes.experiment_id
            and contact_log.customer_id = outcomes.raw_customer_id
    left join weights
        on
            contact_log.release_id = weights.experiment_id
            and contact_log.customer_id = weights.customer_id
    where contact_log.is_current_dataset
    union all
    select
        outcomes.campaign,
        outcomes.experiment_id,
        false as is_sent_list,
        outcomes.arm,
        outcomes.is_control,
        outcomes.assigned_at as sent_at,
        arms.contact_cost,
        arms.coupon_cost,
        0 as harm_cost,
        outcomes.observed_harm_cost,
        coalesce({{ uplift_choose_value('customer_values', 'campaigns') }}) as value,
        campaigns.outcome as outcome_name,
        -- The odds of treatment give the control group the mix of the treated.
        case when outcomes.is_control then 1 / outcomes.probability - 1 else 1 end as weight,
        outcomes.hash_key,
        outcomes.converted_so_far as converted,
        outcomes.revenue_so_far as revenue
    from outcomes
    inner join {{ ref('persuadable', 'int_uplift__arms') }} as arms
        on outcomes.experiment_id = arms.experiment_id and outcomes.arm = arms.arm
    inner join campaigns on outcomes.campaign = campaigns.campaign
    left join customer_values on outcomes.raw_customer_id = customer_values.customer_id
    where not arms.is_sent_list
),

timed as {{ uplift_not_materialized() }} (
    select
        entries.*,
        campaigns.outcome_sign,
        {{ uplift_is_open('entries.sent_at', 'campaigns', 'coverage') }} as is_open,
        {{ uplift_format_month('entries.sent_at', 'settings.timezone') }} as month,
        case when entries.outcome_name = 'revenue' then entries.revenue else entries.converted end
            as outcome
    from entries
    inner join campaigns on entries.campaign = campaigns.campaign
    cross join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    cross join {{ settings }} as settings
),

priced as (
    select
        *,
        case
            when coupon_cost = 0 then 0
            else coupon_cost * {{ uplift_count_redemptions(
                'outcome', "outcome_name = 'converted'", 'outcome_sign'
            ) }}
        end as coupon_paid
    from timed
),

costs as (
    select
        {{ keys }},
        arm,
        min(sent_at) as sent_at,
        count(*) as contact_count,
        avg(contact_cost + harm_cost) as fixed_cost,
        avg(harm_cost + observed_harm_cost) as harm_cost,
        -- Null if a coupon's redemptions are unknown.
        avg(contact_cost) + avg(coupon_paid) as mean_cost
    from priced
    where not is_control
    group by {{ keys }}, arm, cast(sent_at as date)
),

measured as (
    {% for measure, expression in measures.items() -%}
        select
            {{ keys }},
            '{{ measure }}' as measure,
            is_control,
            {{ uplift_assign_bucket('hash_key') }} as bucket,
            weight * ({{ expression }}) as y,
            weight as d
        from priced
        where weight * ({{ expression }}) is not null
        {{ 'union all' if not loop.last }}
    {% endfor -%}
)

select
    'arm' as grain,
    costs.*,
    lists.outcome,
    lists.promised_outcome,
    lists.promised_profit,
    {% for column in ['measure', 'is_control', 'bucket'] + moments -%}
        null as {{ column }},
    {% endfor -%}
    null as unit_count
from costs
left join lists on costs.experiment_id = lists.release_id
union all
select
    'measure' as grain,
    {{ keys }},
    {% for column in [
        'arm', 'sent_at', 'contact_count', 'fixed_cost', 'harm_cost', 'mean_cost', 'outcome',
        'promised_outcome', 'promised_profit',
    ] -%}
        null as {{ column }},
    {% endfor -%}
    measure,
    is_control,
    bucket,
    {{ uplift_sum_moments(moments) }},
    count(*) as unit_count
from measured
group by {{ keys }}, measure, is_control, bucket
