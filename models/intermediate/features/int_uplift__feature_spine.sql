-- One row per customer and time whose features a build needs: today's scoring, and each assignment
-- that no finished week's snapshot serves. A day's rows share a cache_key, which is a hash of them
-- and of everything that was known by the end of that day.
with inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

snapshot_dates as (
    select * from {{ ref('persuadable', 'int_uplift__snapshot_dates') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
    where started_at is not null
),

seen as (
    select * from {{ uplift_ref_events('int_uplift__event_customers') }}
    where is_seen
),

assignments as (
    select
        assigned.customer_id,
        assigned.assigned_at
    from {{ ref('persuadable', 'int_uplift__assignments') }} as assigned
    inner join coverage on assigned.assigned_at <= coverage.as_of
    where assigned.exclusion_reason is null and assigned.raw_customer_id is not null
),

known as (
    select customer_id from seen
    union all
    select customer_id from assignments
),

scored as (
    select customer_id from {{ ref('persuadable', 'int_uplift__customers') }}
    union all
    select known.customer_id
    from known
    inner join inputs on not inputs.has_customers
),

requests as (
    select
        seen.customer_id,
        coverage.as_of,
        'snapshot' as purpose
    from seen
    cross join coverage
    where seen.is_sampled
    union all
    select
        assignments.customer_id,
        assignments.assigned_at as as_of,
        'experiment' as purpose
    from assignments
    left join snapshot_dates on assignments.assigned_at = snapshot_dates.as_of
    left join seen
        on
            assignments.customer_id = seen.customer_id
            and seen.is_sampled and snapshot_dates.as_of > seen.first_seen_at
    where seen.customer_id is null
    union all
    select
        scored.customer_id,
        coverage.as_of,
        'scoring' as purpose
    from scored
    cross join coverage
),

spine as (
    select
        customer_id,
        {{ uplift_to_micros('as_of') }} as as_of_us,
        {{ uplift_to_day(uplift_to_micros('as_of') ~ ' - 1') }} as last_day,
        bool_or(purpose = 'snapshot') as is_snapshot,
        bool_or(purpose = 'scoring') as is_scored
    from requests
    group by customer_id, as_of
),

days as (
    select
        last_day,
        {{ uplift_sum_hashes(['customer_id', 'as_of_us', 'is_snapshot', 'is_scored']) }} as checksum
    from spine
    group by last_day
),

changes as (
    {{ uplift_select_known_changes(
        uplift_ref_events('int_uplift__event_days'), ref('persuadable', 'stg_uplift__customers')
    ) }}
),

cache_keys as (
    select
        days.last_day,
        {{ uplift_hash([
            'days.checksum', 'sum(changes.checksum)', 'coverage.identity_mode',
            'settings.feature_fingerprint', 'inputs.erasure_count',
        ]) }} as cache_key
    from days
    cross join coverage
    cross join inputs
    cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
    left join changes on days.last_day >= changes.known_day
    group by
        days.last_day, days.checksum, coverage.identity_mode, settings.feature_fingerprint,
        inputs.erasure_count
)

select
    spine.customer_id,
    spine.as_of_us,
    spine.is_snapshot,
    spine.is_scored,
    cache_keys.cache_key
from spine
inner join cache_keys on spine.last_day = cache_keys.last_day
