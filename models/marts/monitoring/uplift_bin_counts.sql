{% set reference_bins = ref('persuadable', 'int_uplift__reference_bins') -%}
{% set uplift_bins = uplift_read_rows(reference_bins)
    | selectattr('model_kind', 'eq', 'uplift') | list -%}
{% set keys, count = 'period, audience_mask', 'count(*) as customer_count' -%}

-- One row per model, period, feature and bin. The weekly snapshots serve every model, except that
-- an uplift model's latest period counts the very customers whom it scores.
with bins as (
    select * from {{ reference_bins }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
),

snapshot_dates as (
    select * from {{ ref('persuadable', 'int_uplift__snapshot_dates') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

bin_sets as (
    select distinct
        bins.bin_set,
        campaigns.campaign_number,
        campaigns.has_audience
    from bins
    left join campaigns on bins.campaign = campaigns.campaign
),

audience as {{ uplift_not_materialized() }} (
    select
        scored.*,
        coverage.period
    from {{ ref('persuadable', 'int_uplift__scoring_population') }} as scored
    cross join coverage
),

active_audience as (
    select * from audience
    where is_active
),

counted as (
    select
        period,
        cast(null as bigint) as audience_mask,
        column_name,
        cut_point,
        category,
        customer_count
    from {{ uplift_ref_events('int_uplift__snapshot_bin_counts') }}
    union all
    {{ uplift_count_by_cut_point(
        'active_audience', uplift_bins | selectattr('source', 'eq', 'events'), keys, count
    ) }}
    union all
    {{ uplift_count_by_cut_point(
        'audience', uplift_bins | rejectattr('source', 'eq', 'events'), keys, count
    ) }}
),

binned as (
    {{ uplift_assign_bins('counted', 'bins') }}
),

totals as (
    select
        binned.bin_set,
        binned.period,
        case when binned.audience_mask is null then 'snapshot' else 'audience' end as population,
        binned.column_name,
        binned.bin,
        sum(binned.customer_count) as customer_count
    from binned
    inner join bin_sets on binned.bin_set = bin_sets.bin_set
    -- The snapshots hold every customer, so they say nothing about one audience.
    where
        coalesce(
            {{ uplift_is_in_audience('binned.audience_mask', 'bin_sets.campaign_number') }},
            not bin_sets.has_audience,
            true
        )
    group by all
),

periods as (
    select distinct
        bin_set,
        period,
        population,
        column_name
    from totals
)

select
    bins.bin_set as model_version,
    periods.period,
    periods.period = coverage.period as is_latest,
    bins.feature,
    bins.is_modelled,
    bins.bin,
    bins.label,
    bins.reference_count,
    cast(coalesce(totals.customer_count, 0) as bigint) as customer_count,
    bins.reference_count / sum(bins.reference_count) over same_feature as reference_share,
    coalesce(totals.customer_count, 0) / sum(totals.customer_count) over same_feature as share,
    bins.noise_chi_square,
    bins.campaign
from periods
cross join coverage
inner join bins on periods.bin_set = bins.bin_set and periods.column_name = bins.column_name
left join totals
    on
        periods.bin_set = totals.bin_set
        and periods.period = totals.period
        and periods.population = totals.population
        and periods.column_name = totals.column_name
        and bins.bin = totals.bin
left join snapshot_dates on periods.period = snapshot_dates.period
where
    (periods.population = 'audience')
    = (bins.model_kind = 'uplift' and periods.period = coverage.period)
    and (periods.period = coverage.period or bins.window_days <= snapshot_dates.covered_days)
    and bins.reference_count + coalesce(totals.customer_count, 0) > 0
window same_feature as (partition by bins.bin_set, periods.period, bins.feature)
order by model_version, periods.period, bins.feature, bins.bin
