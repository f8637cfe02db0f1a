{{ config(enabled=uplift_has_events()) }}

{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}

-- One row per result of event_types, identity_stitching, id_match and shared_control.
with thresholds as (
    select * from {{ ref('persuadable', 'int_uplift__check_thresholds') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
    where started_at is not null
),

event_types as (
    select * from {{ ref('persuadable', 'int_uplift__event_types') }}
),

duplicates as (
    select count(*) as duplicate_count
    from {{ ref('persuadable', 'int_uplift__duplicate_events') }}
    where not is_first
),

unknown_names as (
    select
        concat(
            '"', coalesce(left(event_name, 60), ''), '" (',
            {{ uplift_format_count('sum(usable_count)') }}, ')'
        ) as label,
        row_number() over (order by sum(usable_count) desc, event_name asc nulls last) as name_rank
    from event_types
    where event_type_name = 'other' and usable_count > 0
    group by event_name
),

commonest_names as (
    select
        concat_ws(
            ', '
            {%- for name_rank in range(1, 13) -%}
                , max(case when name_rank = {{ name_rank }} then label end)
            {%- endfor %}
        ) as labels
    from unknown_names
),

id_matches as (
    select avg(case when customers.customer_id is null then 0 else 1 end) as share
    from {{ assignments }} as assignments
    inner join inputs on inputs.is_experiment_joinable
    left join {{ ref('persuadable', 'int_uplift__event_customers') }} as customers
        on assignments.raw_customer_id = customers.customer_id
    where assignments.exclusion_reason is null
),

cut_windows as (
    select
        count(distinct experiment_id) as experiment_count,
        min(experiment_id) as experiment_id
    from {{ ref('persuadable', 'int_uplift__logged_outcomes') }}
    where is_cut_short
),

counted as (
    select
        coalesce(sum(event_count), 0) as event_count,
        coalesce(sum(purchase_count), 0) as purchase_count
    from {{ ref('persuadable', 'int_uplift__hourly_activity') }}
),

loaded as (
    select
        sum(row_count - reject_count) as readable_count,
        sum(identified_count) as identified_count,
        sum(late_count) as late_count
    from event_types
    where event_type >= 0
),

totals as (
    select
        counted.purchase_count,
        loaded.readable_count,
        loaded.late_count,
        duplicates.duplicate_count,
        greatest(counted.event_count + duplicates.duplicate_count - loaded.identified_count, 0)
            as stitched_count,
        greatest(loaded.readable_count - counted.event_count - duplicates.duplicate_count, 0)
            as anonymous_count,
        coverage.identity_mode
    from coverage
    cross join counted
    cross join loaded
    cross join duplicates
)

select
    'event_types' as check_name,
    'purchase' as subject,
    cast(totals.purchase_count as double) as value,
    1 as threshold,
    case when totals.purchase_count > 0 then 'pass' else 'warn' end as status,
    concat(
        'The log holds ', {{ uplift_format_count('totals.purchase_count') }},
        ' purchase events. ', {{ uplift_format_count('totals.anonymous_count') }},
        ' anonymous events and ', {{ uplift_format_count('totals.duplicate_count') }},
        ' repeats are left out.',
        coalesce(
            ' These count as plain activity: ' || nullif(commonest_names.labels, '') || '.', ''
        ),
        case
            when totals.purchase_count > 0 then ''
            else ' If one of those is a purchase, list it under uplift_events.event_types.purchase.'
        end
    ) as finding
from totals
cross join commonest_names
union all
select
    'event_types' as check_name,
    'loaded_at' as subject,
    late_count / readable_count as value,
    5e-2 as threshold,
    'warn' as status,
    concat(
        {{ uplift_format_count('late_count') }}, ' events were loaded over 3 days after they ',
        'occurred, and reach no feature of a time before their loaded_at. If that is imported ',
        'history, set uplift_events.columns.loaded_at to {sql: "null"}.'
    ) as finding
from totals
where late_count > 5e-2 * readable_count
union all
select
    thresholds.check_name,
    'events' as subject,
    totals.anonymous_count / totals.readable_count as value,
    thresholds.warn_at as threshold,
    case
        when totals.identity_mode = 'customer_id' then 'skipped'
        when totals.anonymous_count > thresholds.warn_at * totals.readable_count then 'warn'
        else 'pass'
    end as status,
    case totals.identity_mode
        when 'customer_id' then 'The log has no anonymous_id.'
        when 'anonymous_id'
            then 'No event before the as-of time has a customer_id, so anonymous_id stands for it.'
        else concat(
            round(100 * totals.stitched_count / totals.readable_count, 1),
            '% of the events were stitched to a customer, and ',
            round(100 * totals.anonymous_count / totals.readable_count, 1), '% stay anonymous.'
        )
    end as finding
from totals
inner join thresholds on thresholds.check_name = 'identity_stitching'
union all
select
    thresholds.check_name,
    'experiment' as subject,
    id_matches.share as value,
    thresholds.warn_at as threshold,
    case when id_matches.share < thresholds.warn_at then 'warn' else 'pass' end as status,
    concat(round(100 * id_matches.share, 1), '% of the assigned customers appear in the log.')
        as finding
from id_matches
inner join thresholds on thresholds.check_name = 'id_match'
where id_matches.share is not null
union all
select
    'shared_control' as check_name,
    'experiment' as subject,
    experiment_count as value,
    0 as threshold,
    case when experiment_count > 0 then 'warn' else 'pass' end as status,
    coalesce(
        'A later send with the same control group went out inside the outcome window of "'
        || experiment_id || '"'
        || coalesce(' and ' || nullif(experiment_count - 1, 0) || ' more', '')
        || '. Orders from then on count for the later send alone.',
        'No overlapping sends share a control group.'
    ) as finding
from cut_windows
