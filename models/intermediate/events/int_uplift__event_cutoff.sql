-- One row: the as-of time, and how the events before it identify their customers.
with settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

bounds as (
    select
        min(case when event_type >= 0 then first_at end) as first_event_at,
        max(case when event_type >= 0 then last_at end) as last_event_at,
        min(first_identified_at) as first_identified_at
    from {{ uplift_ref_events('int_uplift__event_types') }}
),

last_day as (
    select
        bounds.*,
        settings.as_of as requested_as_of,
        settings.timezone,
        {{ uplift_to_local_day('bounds.last_event_at', 'settings.timezone') }} as last_event_day,
        hour({{ uplift_convert_zone('bounds.last_event_at', "'UTC'", 'settings.timezone') }}) = 23
            as is_last_day_complete
    from bounds
    cross join settings
),

-- By default the end of the last complete day, or with none, just after the last event.
cutoff as (
    select
        last_event_at,
        first_identified_at,
        case
            when requested_as_of is not null then requested_as_of
            when is_last_day_complete
                then {{ uplift_from_local_day('last_event_day + 1', 'timezone') }}
            when first_event_at < {{ uplift_from_local_day('last_event_day', 'timezone') }}
                then {{ uplift_from_local_day('last_event_day', 'timezone') }}
            else last_event_at + interval 1 microsecond
        end as as_of
    from last_day
)

select
    cutoff.as_of,
    cutoff.last_event_at,
    case
        when not inputs.events_has_anonymous_id then 'customer_id'
        when cutoff.first_identified_at < cutoff.as_of then 'stitched'
        else 'anonymous_id'
    end as identity_mode,
    inputs.events_has_event_id as has_event_ids
from cutoff
cross join inputs
