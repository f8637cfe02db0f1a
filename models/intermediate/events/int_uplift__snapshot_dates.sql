-- One row per Monday snapshot, and one for the as-of time. A Monday's cache_key is a hash of
-- everything that its features depend on, so a late, changed or deleted event gives a new key.
with settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
    where started_at is not null
),

-- The last 26 labelled weeks with their gaps, and the weeks after them: never more than 70.
mondays as (
    select
        coverage.*,
        settings.timezone,
        settings.outcome_days,
        {{ uplift_floor_to_monday('coverage.as_of_day - 1') }} - 7 * offsets.week_offset as monday,
        {{ uplift_floor_to_monday('coverage.as_of_day - settings.outcome_days') }}
            as last_labelled_day
    from coverage
    cross join settings
    cross join range(70) as offsets (week_offset)
),

covered as (
    select
        *,
        {{ uplift_from_local_day('monday', 'timezone') }} as snapshot_at,
        -- Negative while the outcome window is open.
        (last_labelled_day - monday) / 7 as age_weeks,
        count(case when monday <= last_labelled_day then 1 end) over () - 2 * gap_weeks
            as usable_count
    from mondays
    where
        monday >= started_day + propensity_window
        and monday > last_labelled_day - 7 * (26 + 2 * gap_weeks)
),

sized as (
    select
        *,
        least(greatest(floor(usable_count * 3 / 8), 1), 8) as test_count,
        least(greatest(floor(usable_count / 5), 1), 4) as calibration_count
    from covered
),

changes as (
    {{ uplift_select_known_changes(
        uplift_ref_events('int_uplift__event_days'), ref('persuadable', 'stg_uplift__customers')
    ) }}
),

content as (
    select
        covered.monday,
        sum(changes.checksum) as checksum
    from covered
    left join changes
        on
            {{ uplift_to_day(uplift_to_micros('covered.snapshot_at') ~ ' - 1') }}
            >= changes.known_day
    group by covered.monday
),

sampling as (
    select max(sample_share) as sample_share
    from {{ uplift_ref_events('int_uplift__event_customers') }}
)

select
    sized.snapshot_at as as_of,
    {{ uplift_format_day('sized.monday') }} as period,
    sized.monday - sized.started_day as covered_days,
    case
        when sized.age_weeks >= 0
            then {{ uplift_from_local_day('sized.monday + sized.outcome_days', 'sized.timezone') }}
    end as closes_at,
    case
        when sized.no_propensity_reason is not null or sized.age_weeks < 0 then 'none'
        when sized.age_weeks < sized.test_count then 'test'
        when sized.age_weeks < sized.test_count + sized.gap_weeks then 'none'
        when sized.age_weeks < sized.test_count + sized.gap_weeks + sized.calibration_count
            then 'calibrate'
        when sized.age_weeks < sized.test_count + 2 * sized.gap_weeks + sized.calibration_count
            then 'none'
        else 'train'
    end as role,
    {{ uplift_hash([
        'sized.snapshot_at', 'content.checksum', 'sampling.sample_share', 'sized.identity_mode',
    ]) }} as cache_key
from sized
inner join content on sized.monday = content.monday
cross join sampling
union all
select
    as_of,
    period,
    as_of_day - started_day as covered_days,
    null as closes_at,
    'none' as role,
    null as cache_key
from coverage
