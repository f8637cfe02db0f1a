{{ config(materialized='uplift_view') }}

-- One row per experiment and customer. Outcomes are null until their window closes, for buyers and
-- non-buyers alike, because a contact may only have brought a purchase forward.
with assignments as (
    select * from {{ ref('persuadable', 'int_uplift__assignments') }}
    where exclusion_reason is null
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

logged as (
    select * from {{ uplift_ref_events('int_uplift__logged_outcomes') }}
),

outcomes as (
    select
        assignments.*,
        case
            when assignments.raw_converted is not null then assignments.raw_converted
            when inputs.experiment_has_revenue and not assignments.is_from_log
                then case when assignments.raw_revenue > 0 then 1 else 0 end
            else sign(logged.order_count)
        end as converted_so_far,
        case
            when inputs.experiment_has_revenue and not assignments.is_from_log
                then coalesce(assignments.raw_revenue, 0)
            when coverage.has_revenue then logged.revenue
        end as revenue_so_far,
        logged.order_count as orders_so_far,
        logged.visit_count,
        logged.cart_count,
        campaigns.outcome as outcome_name,
        {{ uplift_is_open('assignments.assigned_at', 'campaigns', 'coverage') }} as is_open
    from assignments
    inner join campaigns on assignments.campaign = campaigns.campaign
    cross join {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
    cross join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    left join logged
        on
            assignments.experiment_id = logged.experiment_id
            and assignments.raw_customer_id = logged.customer_id
)

select
    *,
    case when not is_open then converted_so_far end as converted,
    case when not is_open then revenue_so_far end as revenue,
    case when not is_open then orders_so_far end as orders
from outcomes
