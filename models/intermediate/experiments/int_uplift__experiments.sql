{% set day = uplift_micros_in('day') -%}

-- One row per experiment: its size, how far it is toward its planned end, and whether the model
-- learns from it.
with campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
),

plans as (
    select distinct
        campaign,
        experiment_id,
        is_sent_list,
        planned_size,
        ends_at,
        is_named_for_training
    from {{ ref('persuadable', 'int_uplift__arms') }}
),

instants as (
    select
        outcomes.experiment_id,
        outcomes.assigned_at,
        count(*) as customer_count,
        count(case
            when outcomes.outcome_name = 'revenue' then outcomes.revenue else outcomes.converted
        end) as labelled_count,
        count(case when outcomes.is_open then 1 end) as open_count,
        count(case when outcomes.is_control then 1 end) as control_count,
        bool_or(outcomes.is_from_log) as is_from_log,
        bool_or(outcomes.has_own_probability) as has_own_probability
    from {{ ref('persuadable', 'int_uplift__outcomes') }} as outcomes
    group by outcomes.experiment_id, outcomes.assigned_at
),

cumulative as (
    select
        instants.*,
        plans.campaign,
        plans.is_named_for_training,
        plans.is_sent_list,
        plans.planned_size,
        plans.ends_at,
        sum(instants.customer_count) over (
            partition by instants.experiment_id order by instants.assigned_at
        ) as assigned_count,
        sum(instants.customer_count) over (partition by instants.experiment_id) as total_count
    from instants
    inner join plans on instants.experiment_id = plans.experiment_id
),

-- A plan by size covers the first customers, and any assigned at the same instant as the last.
planned as (
    select
        *,
        least(
            min(case when assigned_count >= planned_size then assigned_at end)
                over (partition by experiment_id),
            ends_at - interval 1 microsecond
        ) as last_planned_at
    from cumulative
),

totals as (
    select
        campaign,
        experiment_id,
        is_named_for_training,
        is_sent_list,
        planned_size,
        ends_at,
        last_planned_at,
        cast(sum(customer_count) as bigint) as customer_count,
        cast(sum(open_count) as bigint) as open_count,
        cast(sum(
            case when assigned_at > last_planned_at then 0 else customer_count - open_count end
        ) as bigint) as outcome_count,
        sum(case when assigned_at > last_planned_at then 0 else open_count end) > 0
            as awaits_planned_outcomes,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at,
        date_trunc('minute', min(case when 10 * assigned_count >= total_count then assigned_at end))
            as early_assigned_at,
        bool_or(is_from_log) as is_from_log,
        bool_or(has_own_probability) as has_own_probability,
        sum(control_count) between 1 and sum(customer_count) - 1 as is_comparable,
        -- An experiment that gives its own outcomes may go on enrolling.
        sum(labelled_count) > 0
        and (sum(open_count) = 0 or not (select inputs.experiment_awaits_log from inputs))
            as is_complete
    from planned
    group by
        campaign, experiment_id, is_named_for_training, is_sent_list, planned_size, ends_at,
        last_planned_at
),

timed as (
    select
        totals.*,
        coalesce(
            (inputs.is_experiment_joinable or totals.is_from_log)
            and totals.first_assigned_at <= coverage.as_of
            and totals.last_assigned_at >= coverage.started_at + interval 7 day,
            false
        ) as is_in_log,
        (
            {{ uplift_to_micros('totals.last_assigned_at') }}
            - {{ uplift_to_micros('totals.first_assigned_at') }}
        ) / {{ day }} as enrolment_days,
        campaigns.outcome_days as wait_days,
        campaigns.trains_on_all,
        ({{ uplift_to_micros('totals.last_assigned_at') }} - coverage.now_us) / {{ day }}
        + campaigns.outcome_days as open_days,
        -- A test that enrols daily is only as far on as its data: a stale file must not end it.
        coalesce(coverage.as_of, least(
            {{ uplift_utc_now() }},
            case
                when totals.last_assigned_at > totals.first_assigned_at + interval 1 day
                    then totals.last_assigned_at + interval 1 day
            end
        )) as judged_at,
        -- Length first, so that without times "10" is later than "9".
        row_number() over (
            partition by
                totals.campaign, totals.is_comparable and totals.is_complete, totals.is_from_log
            order by
                totals.last_assigned_at desc,
                length(totals.experiment_id) desc,
                totals.experiment_id desc
        ) = 1 as is_latest
    from totals
    cross join inputs
    cross join coverage
    inner join campaigns on totals.campaign = campaigns.campaign
),

judged as (
    select
        *,
        -- A sent list's size is fixed from the start.
        is_sent_list or planned_size is not null or ends_at is not null as is_planned,
        coalesce(is_sent_list or customer_count >= planned_size or ends_at <= judged_at, false)
        and not awaits_planned_outcomes as is_final,
        (
            {{ uplift_to_micros('coalesce(ends_at, last_planned_at)') }}
            - {{ uplift_to_micros('judged_at') }}
        ) / {{ day }} + wait_days as days_to_end
    from timed
)

select
    judged.*,
    cast(case
        when judged.is_final then null
        when judged.open_days > 0 and (judged.is_sent_list or not judged.is_planned)
            then ceil(judged.open_days)
        when judged.days_to_end <= 0 then 0
        when judged.days_to_end > 0 then ceil(judged.days_to_end)
        when judged.enrolment_days > 0 then ceil(
            (judged.planned_size / judged.customer_count - 1) * judged.enrolment_days
            + judged.wait_days
        )
    end as double) as days_left,
    -- Those named in train_on, or else the sent lists and a named campaign's complete experiments.
    -- Without uplift_campaigns, only the latest of those counts.
    judged.is_comparable and case
        when bool_or(judged.is_named_for_training) over (partition by judged.campaign)
            then judged.is_named_for_training
        when judged.is_from_log then judged.is_complete and inputs.can_train_on_sent_lists
        else judged.is_complete and (judged.is_latest or judged.trains_on_all)
    end as is_training
from judged
cross join inputs
