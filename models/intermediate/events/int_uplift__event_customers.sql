{{ config(enabled=uplift_has_events()) }}

-- One row per customer in the log, and whether the weekly snapshots hold them.
with customers as (
    select
        customer_id,
        {{ uplift_from_micros('min(started_us + first_known_offset_us)') }} as first_seen_at
    from {{ ref('persuadable', 'int_uplift__session_buckets') }}
    group by customer_id
),

keyed as (
    select
        customers.*,
        customers.first_seen_at < coverage.as_of as is_seen,
        {{ uplift_hash_key('settings.seed', 'customers.customer_id') }} as hash_key
    from customers
    cross join {{ ref('persuadable', 'int_uplift__event_coverage') }} as coverage
    cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
),

-- At most 100,000. The share moves in steps, so that one new customer changes no past week.
sampling as (
    select power(0.8, ceil(ln(least(100000 / greatest(count(*), 1), 1)) / ln(0.8))) as sample_share
    from keyed
    where is_seen
)

select
    keyed.*,
    sampling.sample_share,
    keyed.is_seen and keyed.hash_key < sampling.sample_share * power(2, 48) as is_sampled
from keyed
cross join sampling
