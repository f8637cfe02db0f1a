{% set window = 'campaigns.outcome_days * ' ~ uplift_micros_in('day') -%}

-- One row per sent list, treated arm and customer who measures it. The arm's contacts are compared
-- with the uncontacted customers of the same target, weighted to the same mix. So the effect is
-- that on the customers who were contacted.
with campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

entries as {{ uplift_not_materialized() }} (
    select
        campaign,
        release_id,
        customer_id,
        arm,
        probability,
        coalesce(target_arm, '') as stratum,
        {{ uplift_to_micros('sent_at') }} as sent_us
    from {{ ref('persuadable', 'stg_uplift__contact_log') }}
    where is_current_dataset
),

cells as (
    select
        campaign,
        release_id,
        sent_us,
        stratum,
        arm,
        count(*) as customer_count
    from entries
    group by campaign, release_id, sent_us, stratum, arm
),

lists as (
    select distinct
        campaign,
        release_id,
        sent_us
    from cells
),

overlapping_lists as (
    select
        lists.release_id,
        later_lists.release_id as later_release_id
    from lists
    inner join campaigns on lists.campaign = campaigns.campaign
    inner join lists as later_lists
        on later_lists.sent_us between lists.sent_us + 1 and lists.sent_us + {{ window }} - 1
),

later_entries as {{ uplift_not_materialized() }} (
    select
        entries.release_id,
        entries.customer_id,
        entries.stratum,
        entries.arm,
        later.release_id as later_release_id,
        later.arm <> 'control' as is_contacted,
        later.probability
    from entries
    inner join overlapping_lists on entries.release_id = overlapping_lists.release_id
    inner join entries as later
        on
            overlapping_lists.later_release_id = later.release_id
            and entries.customer_id = later.customer_id
),

later_counts as (
    select
        release_id,
        later_release_id,
        stratum,
        count(case when arm = 'control' then 1 end) as control_count,
        count(case when arm <> 'control' then 1 end) as treated_count
    from later_entries
    where is_contacted
    group by release_id, later_release_id, stratum
),

strata as (
    select
        release_id,
        stratum,
        sum(case when arm = 'control' then customer_count end) as control_count,
        sum(case when arm <> 'control' then customer_count end) as treated_count
    from cells
    group by release_id, stratum
),

-- A later list that reaches one side at over twice the rate of the other would bias the comparison.
unequal_lists as (
    select later_counts.*
    from later_counts
    inner join strata
        on later_counts.release_id = strata.release_id and later_counts.stratum = strata.stratum
    where
        later_counts.treated_count / strata.treated_count
        not between later_counts.control_count / strata.control_count / 2
        and later_counts.control_count / strata.control_count * 2
),

-- Those whom it left out at random stand for those whom it contacted.
corrections as (
    select
        later_entries.release_id,
        later_entries.customer_id,
        case
            when bool_or(later_entries.is_contacted) then 0
            else exp(-sum(ln(later_entries.probability)))
        end as factor
    from later_entries
    inner join unequal_lists
        on
            later_entries.release_id = unequal_lists.release_id
            and later_entries.later_release_id = unequal_lists.later_release_id
            and later_entries.stratum = unequal_lists.stratum
    group by later_entries.release_id, later_entries.customer_id
),

corrected as (
    select
        entries.*,
        coalesce(corrections.factor, 1) as factor
    from entries
    left join corrections
        on
            entries.release_id = corrections.release_id
            and entries.customer_id = corrections.customer_id
    where coalesce(corrections.factor, 1) > 0 and entries.probability < 1
),

factor_totals as (
    select
        release_id,
        stratum,
        arm,
        sum(factor) as factor_sum
    from corrected
    group by release_id, stratum, arm
),

comparisons as (
    select
        cells.*,
        treated.factor_sum as treated_sum,
        control.factor_sum as control_sum,
        sum(case when treated.factor_sum * control.factor_sum > 0 then cells.customer_count end)
            over (partition by cells.release_id)
        / sum(cells.customer_count) over (partition by cells.release_id) as measured_share
    from cells
    left join factor_totals as treated
        on
            cells.release_id = treated.release_id
            and cells.stratum = treated.stratum
            and cells.arm = treated.arm
    left join factor_totals as control
        on
            cells.release_id = control.release_id
            and cells.stratum = control.stratum
            and control.arm = 'control'
    where cells.arm <> 'control'
)

select
    corrected.release_id as experiment_id,
    corrected.customer_id,
    comparisons.arm as compared_arm,
    corrected.factor * comparisons.customer_count / case
        when corrected.arm = 'control' then comparisons.control_sum else comparisons.treated_sum
    end as weight
from corrected
inner join comparisons
    on corrected.release_id = comparisons.release_id and corrected.stratum = comparisons.stratum
where
    corrected.arm in ('control', comparisons.arm)
    and comparisons.treated_sum * comparisons.control_sum > 0
    -- A few contacts without a control group are taken to be like the rest.
    and comparisons.measured_share >= 9e-1
