{% set snapshot_dates = ref('persuadable', 'int_uplift__snapshot_dates') -%}

-- One row per week and narrow band of the raw propensity score, and one per period and score with
-- the share of customers above the cut-off frozen with the model.
with propensity_predictions as (
    select * from {{ ref('persuadable', 'int_uplift__propensity_predictions') }}
),

uplift_predictions as (
    select * from {{ ref('persuadable', 'int_uplift__uplift_predictions') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
),

buyers as (
    {{ uplift_select_snapshot_buyers(
        uplift_ref_events('int_uplift__order_events'), snapshot_dates
    ) }}
),

bands as (
    select
        weeks.as_of,
        weeks.period,
        round(predictions.raw_score, 3) as raw_score,
        count(*) as customer_count,
        case when weeks.closes_at is not null then count(buyers.customer_id) end as buyer_count,
        count(case when predictions.is_active then 1 end) as active_count,
        count(case when predictions.is_active and predictions.is_above_cutoff then 1 end)
            as above_count
    from propensity_predictions as predictions
    inner join {{ snapshot_dates }} as weeks on predictions.as_of = weeks.as_of
    left join buyers
        on predictions.customer_id = buyers.customer_id and predictions.as_of = buyers.as_of
    where predictions.is_snapshot
    group by weeks.as_of, weeks.period, weeks.closes_at, round(predictions.raw_score, 3)
),

shares as (
    select
        period,
        'propensity' as campaign,
        'propensity' as score,
        cast(sum(active_count) as bigint) as customer_count,
        sum(above_count) / sum(active_count) as share_above_cutoff,
        cast(null as double) as mean_predicted
    from bands
    where active_count > 0
    group by period
    union all
    select
        coverage.period,
        uplift_predictions.campaign,
        concat('uplift: ', uplift_predictions.arm) as score,
        count(*) as customer_count,
        avg(case when uplift_predictions.is_above_cutoff then 1 else 0 end) as share_above_cutoff,
        round(avg(uplift_predictions.uplift), 10) as mean_predicted
    from uplift_predictions
    cross join coverage
    where uplift_predictions.is_above_cutoff is not null
    group by coverage.period, uplift_predictions.campaign, uplift_predictions.arm
)

select
    'band' as grain,
    'propensity' as campaign,
    period,
    'propensity' as score,
    customer_count,
    as_of,
    raw_score,
    buyer_count,
    null as share_above_cutoff,
    null as mean_predicted,
    null as is_latest
from bands
union all
select
    'period' as grain,
    shares.campaign,
    shares.period,
    shares.score,
    shares.customer_count,
    null as as_of,
    null as raw_score,
    null as buyer_count,
    shares.share_above_cutoff,
    shares.mean_predicted,
    shares.period = coverage.period as is_latest
from shares
cross join coverage
