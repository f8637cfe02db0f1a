{{ config(enabled=uplift_has_events()) }}

{% set mode = uplift_read_cutoff(ref('persuadable', 'int_uplift__event_cutoff')).identity_mode -%}

-- One row per anonymous id and period in which one customer was the latest to use it. The first
-- period also takes the events before it. Links are ordered by when they became known, so a later
-- link changes nothing that was known earlier.
with identified as {{ uplift_not_materialized() }} (
    select
        anonymous_id,
        raw_customer_id as customer_id,
        occurred_us + load_delay_us as known_us,
        occurred_us
    from {{ ref('persuadable', 'int_uplift__stored_events') }}
    where
        anonymous_id is not null and raw_customer_id is not null
        -- A log without anonymous ids is not scanned.
        and {{ (mode != 'customer_id') | lower }}
),

-- Grouping by text is far cheaper than taking its minimum.
pairs as (
    select
        anonymous_id,
        customer_id,
        min(known_us) as known_us
    from identified
    group by anonymous_id, customer_id
),

devices as (
    select
        anonymous_id,
        min(customer_id) as customer_id,
        count(*) > 1 as is_shared,
        min(known_us) as known_us
    from pairs
    group by anonymous_id
),

shared_events as (
    select
        identified.*,
        lag(identified.customer_id) over by_time as previous_customer_id,
        row_number() over (
            partition by identified.anonymous_id, identified.customer_id
            order by identified.known_us, identified.occurred_us
        ) = 1 as is_new_customer
    from identified
    inner join devices on identified.anonymous_id = devices.anonymous_id and devices.is_shared
    window by_time as (
        partition by identified.anonymous_id
        order by identified.known_us, identified.occurred_us, identified.customer_id
    )
),

periods as (
    select
        *,
        lead(known_us) over by_time as next_known_us,
        lead(occurred_us) over by_time as next_occurred_us
    from shared_events
    where previous_customer_id is distinct from customer_id
    window by_time as (partition by anonymous_id order by known_us, occurred_us, customer_id)
),

-- A device is public from its eleventh customer on, and then links no one.
public_devices as (
    select
        anonymous_id,
        known_us,
        row_number() over (partition by anonymous_id order by known_us) as customer_number
    from shared_events
    where is_new_customer
),

links as (
    select
        anonymous_id,
        customer_id,
        true as is_first,
        known_us,
        cast(null as bigint) as occurred_us,
        cast(null as bigint) as next_known_us,
        cast(null as bigint) as next_occurred_us
    from devices
    where not is_shared
    union all
    select
        periods.anonymous_id,
        periods.customer_id,
        periods.previous_customer_id is null as is_first,
        periods.known_us,
        periods.occurred_us,
        periods.next_known_us,
        periods.next_occurred_us
    from periods
    left join public_devices
        on
            periods.anonymous_id = public_devices.anonymous_id
            and public_devices.customer_number = 11
    where coalesce(periods.known_us < public_devices.known_us, true)
)

select
    *,
    -- Changes with any link of the customer.
    {{ uplift_hash(['customer_id', 'cast(sum(' ~ uplift_hash([
        'anonymous_id', 'is_first', 'known_us', 'occurred_us', 'next_known_us', 'next_occurred_us',
    ]) ~ ' % ' ~ uplift_checksum_modulus() ~ ') over (partition by customer_id) as bigint)']) }}
        as link_key
from links
