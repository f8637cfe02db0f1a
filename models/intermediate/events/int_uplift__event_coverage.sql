{% set day = uplift_micros_in('day') -%}
{% set signals = uplift_list_signals() | reject('eq', 'revenue') | list -%}

-- One row: the as-of time, and what the event log before it can support.
with hours as (
    select * from {{ ref('persuadable', 'int_uplift__hourly_activity') }}
),

settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

cutoff as (
    select
        event_cutoff.*,
        settings.timezone,
        settings.outcome_days
    from {{ ref('persuadable', 'int_uplift__event_cutoff') }} as event_cutoff
    cross join settings
),

earlier_hours as (
    select
        hours.*,
        -- A few stray old events must not make a log look long.
        1000 * sum(hours.bucket_count) over (order by hours.first_at)
        > sum(hours.bucket_count) over () as has_started
    from hours
    inner join cutoff on hours.first_at < cutoff.as_of
),

signals as (
    select
        {% for name in signals -%}
            coalesce(max({{ name }}_count) > 0, false) as has_{{ name }},
        {% endfor -%}
        min(case when has_started then first_at end) as first_at
    from earlier_hours
),

revenue as (
    select orders.revenue
    from {{ uplift_ref_events('int_uplift__order_events') }} as orders
    inner join cutoff on orders.occurred_us < {{ uplift_to_micros('cutoff.as_of') }}
    where orders.revenue is not null
    limit 1  -- noqa: AM09
),

days as (
    select
        cutoff.*,
        signals.*,
        {{ uplift_to_local_day('cutoff.as_of', 'cutoff.timezone') }} as as_of_day,
        {{ uplift_to_local_day('signals.first_at', 'cutoff.timezone') }} as started_day,
        -- Weeks left out between two roles, so that their outcome windows do not overlap.
        {{ uplift_divide('cutoff.outcome_days - 1', 7) }} as gap_weeks
    from cutoff
    cross join signals
),

-- A Monday is labelled when its feature window and its outcome window both lie inside the log.
mondays as (
    select
        *,
        {{ uplift_from_local_day('started_day', 'timezone') }} as started_at,
        {% for window in [28, 84] -%}
            (
                {{ uplift_floor_to_monday('as_of_day - outcome_days') }}
                - {{ uplift_floor_to_monday('started_day + ' ~ (window - 1)) }}
            ) / 7 as labelled_count_{{ window }}d,
        {% endfor -%}
        5 + 2 * gap_weeks as min_labelled_count
    from days
)

select
    mondays.as_of,
    mondays.started_at,
    mondays.last_event_at,
    mondays.identity_mode,
    mondays.as_of_day,
    mondays.started_day,
    mondays.gap_weeks,
    -- An outcome window that ends by this time has closed.
    {{ uplift_to_micros('coalesce(mondays.as_of, settings.started_at)') }} as now_us,
    {% for name in signals -%}
        mondays.has_{{ name }},
    {% endfor -%}
    (select count(*) from revenue) > 0 as has_revenue,
    coalesce({{ uplift_format_day('mondays.as_of_day') }}, 'current') as period,
    cast(case
        when mondays.labelled_count_84d >= 20 + 2 * mondays.gap_weeks then 84
        when mondays.started_at is not null then 28
    end as bigint) as propensity_window,
    case
        when not inputs.has_events then 'No event log is set (uplift_events).'
        when mondays.started_at is null
            then 'The log has no readable event of a known customer before the as-of time.'
        when mondays.labelled_count_28d < mondays.min_labelled_count
            then concat(
                'The log covers ',
                {{ uplift_divide(
                    uplift_to_micros('mondays.as_of') ~ ' - '
                    ~ uplift_to_micros('mondays.started_at'), day
                ) }},
                ' days, and a propensity model needs ',
                28 + 7 * mondays.min_labelled_count + mondays.outcome_days, '.'
            )
        when not mondays.has_purchase
            then 'The log has no purchases. Name them under uplift_events.event_types.purchase.'
    end as no_propensity_reason
from mondays
cross join inputs
cross join settings
