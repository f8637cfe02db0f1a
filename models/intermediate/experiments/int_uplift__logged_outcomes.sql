{{ config(enabled=uplift_has_events()) }}

-- One row per assignment whose outcome window overlaps the log, with its orders and visits so far.
with assignments as (
    select * from {{ ref('persuadable', 'int_uplift__assignments') }}
),

order_events as (
    select * from {{ ref('persuadable', 'int_uplift__order_events') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

log_range as (
    select
        campaigns.campaign,
        {{ uplift_to_micros('coverage.started_at') }} as started_us,
        {{ uplift_to_micros('coverage.as_of') }} as as_of_us,
        campaigns.outcome_days * {{ uplift_micros_in('day') }} as window_us
    from {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    cross join campaigns
    where coverage.has_purchase
),

full_windows as {{ uplift_not_materialized() }} (
    select
        assignments.experiment_id,
        assignments.raw_customer_id as customer_id,
        assignments.is_control,
        assignments.is_from_log,
        assignments.probability,
        {{ uplift_to_micros('assignments.assigned_at') }} as opens_us,
        least(
            {{ uplift_to_micros('assignments.assigned_at') }} + log_range.window_us,
            log_range.as_of_us
        ) as closes_us
    from assignments
    inner join log_range
        on
            assignments.campaign = log_range.campaign
            and {{ uplift_to_micros('assignments.assigned_at') }}
            between log_range.started_us - log_range.window_us + 1 and log_range.as_of_us - 1
    where assignments.exclusion_reason is null and assignments.raw_customer_id is not null
),

-- A window ends at a later send with the same control group, whose effect would count for both.
cuts as (
    {{ uplift_select_shared_control_cuts('full_windows') }}
),

windows as (
    select
        full_windows.experiment_id,
        full_windows.customer_id,
        full_windows.opens_us,
        coalesce(cuts.cut_us, full_windows.closes_us) as closes_us,
        cuts.cut_us is not null as is_cut_short
    from full_windows
    left join cuts
        on
            full_windows.experiment_id = cuts.experiment_id
            and full_windows.customer_id = cuts.customer_id
),

orders as (
    select
        windows.experiment_id,
        windows.customer_id,
        windows.is_cut_short,
        count(case when order_events.is_order then 1 end) as order_count,
        cast(coalesce(sum(order_events.revenue), 0) as double) as revenue
    from windows
    left join order_events
        on
            windows.customer_id = order_events.customer_id
            and windows.opens_us <= order_events.occurred_us
            and windows.closes_us > order_events.occurred_us
    group by windows.experiment_id, windows.customer_id, windows.is_cut_short
),

-- Only what was known when the window closed, so that a later login does not cause retraining.
activity as (
    select
        windows.experiment_id,
        windows.customer_id,
        count(case when buckets.pause_us is null then 1 end) as visit_count,
        count(case when buckets.add_to_cart_count > 0 then 1 end) as cart_count
    from {{ ref('persuadable', 'int_uplift__session_buckets') }} as buckets
    inner join windows
        on
            buckets.customer_id = windows.customer_id
            and buckets.started_us >= windows.opens_us
            and buckets.started_us + buckets.first_known_offset_us < windows.closes_us
    group by windows.experiment_id, windows.customer_id
)

select
    orders.*,
    coalesce(activity.visit_count, 0) as visit_count,
    coalesce(activity.cart_count, 0) as cart_count
from orders
left join activity
    on orders.experiment_id = activity.experiment_id and orders.customer_id = activity.customer_id
