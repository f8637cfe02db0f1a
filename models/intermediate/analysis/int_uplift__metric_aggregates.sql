{% set examples = ref('persuadable', 'int_uplift__experiment_examples') -%}
{% set metrics = uplift_read_rows(ref('persuadable', 'int_uplift__readout_plan'))
    | selectattr('metric') | list -%}
{% set hourly_moments = ['y', 'd', 'yy', 'yd', 'dd'] -%}
{% set other_moments = 'c x w yx yw cc cd dx dw xx xw ww'.split() -%}

-- One row per experiment, arm, metric and either a bootstrap bucket, split at the plan's end, or an
-- hour of assignment. These sums give every figure of the readout. With weight w, y is the weighted
-- outcome, c the capped outcome, d the denominator, and x the centred covariate.
-- A sent list's control group has rows for each treated arm, which compared_arm names.
with weighted as {{ uplift_not_materialized() }} (
    select
        examples.*,
        coalesce(weights.compared_arm, '') as compared_arm,
        coalesce(weights.weight, 1 / examples.probability) as weight
    from {{ examples }} as examples
    left join {{ ref('persuadable', 'int_uplift__contact_weights') }} as weights
        on
            examples.experiment_id = weights.experiment_id
            and examples.raw_customer_id = weights.customer_id
    where not examples.is_open and (weights.weight is not null or not examples.is_sent_list)
),

customers as {{ uplift_not_materialized() }} (
    {% for name, variants in metrics | groupby('metric') or [('', [])] -%}
        {% set by_campaign = {'numerator': {}, 'denominator': {}, 'cap': {}, 'covariate': {}} -%}
        {% for metric in variants or [{'campaign': '', 'numerator': 'cast(null as double)'}] -%}
            {% for key, sql in [
                ('numerator', metric.numerator),
                ('denominator', metric.denominator or 1),
                ('cap', uplift_to_double(metric.cap)),
                (
                    'covariate',
                    (metric.covariate_column or 0) ~ ' - ' ~ uplift_to_double(metric.covariate_centre),
                ),
            ] %}{% do by_campaign[key].update({metric.campaign: sql}) %}{% endfor -%}
        {% endfor -%}
        {% set numerator, denominator = uplift_choose_by_campaign(by_campaign.numerator),
            uplift_choose_by_campaign(by_campaign.denominator) -%}
        select
            campaign,
            experiment_id,
            arm,
            is_control,
            compared_arm,
            cluster_id,
            assigned_at,
            hash_key,
            {{ uplift_literal(name) }} as metric,
            {{ numerator }} as largest,
            {{ numerator }} * weight as y,
            least({{ numerator }}, {{ uplift_choose_by_campaign(by_campaign.cap) }}) * weight as c,
            {{ denominator }} * weight as d,
            coalesce({{ uplift_choose_by_campaign(by_campaign.covariate) }}, 0) * weight as x,
            weight as w
        from weighted
        where
            campaign in ({{ uplift_join_literals(by_campaign.numerator) }})
            and {{ numerator }} is not null and {{ denominator }} is not null
        {{ 'union all' if not loop.last }}
    {% endfor -%}
),

-- A randomised unit is a cluster, or else a customer.
units as {{ uplift_not_materialized() }} (
    select
        campaign,
        experiment_id,
        arm,
        is_control,
        compared_arm,
        metric,
        assigned_at,
        hash_key,
        1 as customer_count,
        largest,
        y,
        c,
        d,
        x,
        w
    from customers
    where cluster_id is null
    union all
    select
        campaign,
        experiment_id,
        arm,
        is_control,
        compared_arm,
        metric,
        min(assigned_at) as assigned_at,
        min(hash_key) as hash_key,
        count(*) as customer_count,
        max(largest) as largest,
        {{ uplift_sum_moments(['y', 'c', 'd', 'x', 'w']) }}
    from customers
    where cluster_id is not null
    group by campaign, experiment_id, arm, is_control, compared_arm, metric, cluster_id
),

bucketed_units as (
    select
        units.*,
        {{ uplift_assign_bucket('units.hash_key') }} as bucket,
        coalesce(units.assigned_at <= experiments.last_planned_at, true) as is_in_plan
    from units
    inner join {{ ref('persuadable', 'int_uplift__experiments') }} as experiments
        on units.experiment_id = experiments.experiment_id
),

timed_units as (
    select
        units.*,
        {{ uplift_divide(
            uplift_to_micros('units.assigned_at') ~ ' - settings.hour_origin_us',
            uplift_micros_in('hour')
        ) }} as assigned_hour
    from units
    cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
    where units.assigned_at is not null
)

select
    'bucket' as grain,
    campaign,
    experiment_id,
    arm,
    is_control,
    compared_arm,
    metric,
    bucket,
    is_in_plan,
    null as assigned_at,
    count(*) as unit_count,
    cast(sum(customer_count) as bigint) as customer_count,
    count(case when y <> 0 then 1 end) as nonzero_count,
    count(case when y = w then 1 end) as full_count,
    max(largest) as largest,
    {{ uplift_sum_moments(other_moments + hourly_moments) }}
from bucketed_units
group by campaign, experiment_id, arm, is_control, compared_arm, metric, bucket, is_in_plan
union all
select
    'hour' as grain,
    campaign,
    experiment_id,
    arm,
    is_control,
    compared_arm,
    metric,
    null as bucket,
    null as is_in_plan,
    min(assigned_at) as assigned_at,
    count(*) as unit_count,
    cast(sum(customer_count) as bigint) as customer_count,
    count(case when y <> 0 then 1 end) as nonzero_count,
    {% for column in ['full_count', 'largest'] + other_moments -%}
        null as {{ column }},
    {% endfor -%}
    {{ uplift_sum_moments(hourly_moments) }}
from timed_units
group by campaign, experiment_id, arm, is_control, compared_arm, metric, assigned_hour
