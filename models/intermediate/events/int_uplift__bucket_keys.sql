{{ config(enabled=uplift_has_events()) }}

-- One row per day of the log. Its key changes with whatever that day's session buckets depend on,
-- except for the customers' links.
with days as (
    {{ uplift_select_day_keys(ref('persuadable', 'int_uplift__event_days')) }}
),

dropped_copies as (
    select
        {{ uplift_to_day('occurred_us') }} as day,
        {{ uplift_sum_hashes([
            'event_id', 'raw_customer_id', 'anonymous_id', 'occurred_us', 'load_delay_us',
        ]) }} as checksum
    from {{ ref('persuadable', 'int_uplift__duplicate_events') }}
    where not is_first
    group by all
),

-- Whether a bucket begins or ends a session depends on the events within a session gap of it.
reach as (
    select {{ uplift_to_day('session_gap_us - 1') }} + 1 as day_count
    from {{ ref('persuadable', 'stg_uplift__settings') }}
),

neighbourhoods as (
    select
        days.day,
        min(neighbours.day) as first_day,
        max(neighbours.day) as last_day,
        {{ uplift_sum_hashes(['neighbours.day_key', 'dropped_copies.checksum']) }} as checksum
    from days
    cross join reach
    cross join range(-7, 8) as offsets (day_offset)
    inner join days as neighbours on days.day + offsets.day_offset = neighbours.day
    left join dropped_copies on neighbours.day = dropped_copies.day
    where abs(offsets.day_offset) <= reach.day_count
    group by days.day
)

select
    neighbourhoods.day,
    neighbourhoods.first_day,
    neighbourhoods.last_day,
    {{ uplift_hash(['neighbourhoods.day', 'neighbourhoods.checksum', 'cutoff.identity_mode']) }}
        as day_key
from neighbourhoods
cross join {{ ref('persuadable', 'int_uplift__event_cutoff') }} as cutoff
