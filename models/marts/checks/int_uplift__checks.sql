-- One row per check, scope and subject, of all that the lists must pass. A check that gave no
-- result fails, unless its input is absent.
with thresholds as (
    select * from {{ ref('persuadable', 'int_uplift__check_thresholds') }}
    where check_name <> 'contact_list'
),

status as (
    select * from {{ ref('persuadable', 'int_uplift__build_status') }}
),

-- A reason to skip a check holds only if every campaign has one.
skip_reasons as (
    select
        {% for name in ['input', 'readout', 'features', 'events', 'join'] -%}
            case
                when count(no_{{ name }}_reason) = count(*)
                    then min_by(no_{{ name }}_reason, campaign_number)
            end as no_{{ name }}_reason,
        {% endfor -%}
        max(as_of) as as_of
    from status
),

uplift_models as (
    select max(model_version) as model_version
    from {{ ref('persuadable', 'int_uplift__uplift_model') }}
),

monitoring_checks as (
    select * from {{ ref('persuadable', 'int_uplift__monitoring_checks') }}
),

acceptances as (
    select {{ uplift_unnest('acceptances') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

-- An acceptance lasts through its `until` day, by the as-of time or else by the clock.
clock as (
    select
        cast({{ uplift_convert_zone(
            'coalesce(skip_reasons.as_of, ' ~ uplift_utc_now() ~ ')', "'UTC'", 'settings.timezone'
        ) }} as date) as local_date
    from skip_reasons
    cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
),

drift as (
    {{ uplift_select_psi(ref('persuadable', 'uplift_bin_counts'), 'thresholds') }}
),

latest_drift as (
    select
        *,
        coalesce(campaign, 'propensity') as scope
    from drift
    where is_latest and status <> 'monitored'
),

tracking as (
    select
        max(case when subject = 'peak' then finding end) as peak_finding,
        min_by(finding, case
            when status in ('warn', 'fail') then concat(subject = 'all events', subject)
        end) as finding
    from monitoring_checks
    where check_name = 'event_volume' and subject <> 'freshness'
),

drift_checks as (
    select
        'feature_drift' as check_name,
        latest_drift.scope,
        latest_drift.feature as subject,
        latest_drift.psi as value,
        latest_drift.fail_at as threshold,
        latest_drift.status,
        concat(
            '"', latest_drift.feature, '" has moved since ', latest_drift.model_version,
            ' was trained (PSI ', round(latest_drift.psi, 2), ').',
            coalesce(
                ' ' || tracking.peak_finding,
                ' ' || tracking.finding || ' Look at the tracking before the model.',
                ''
            )
        ) as finding
    from latest_drift
    cross join tracking
    where latest_drift.status <> 'pass'
    union all
    select
        'feature_drift' as check_name,
        scope,
        'all features' as subject,
        max(psi) as value,
        min(fail_at) as threshold,
        'pass' as status,
        concat('No model feature has moved. The largest PSI is ', round(max(psi), 3), '.')
            as finding
    from latest_drift
    group by scope
    having bool_and(status = 'pass')
),

campaign_checks as (
    select
        'campaign_match' as check_name,
        campaign as scope,
        experiment_id as subject,
        null as value,
        null as threshold,
        'warn' as status,
        concat('The experiment "', experiment_id, '" matches no campaign.') as finding
    from {{ ref('persuadable', 'int_uplift__experiments') }}
    where campaign = 'unassigned'
    union all
    select
        'campaign_match' as check_name,
        'all' as scope,
        'all' as subject,
        null as value,
        null as threshold,
        'pass' as status,
        'Every experiment belongs to a campaign.' as finding
    from status
    having sum(case when campaign = 'unassigned' then assignment_count else 0 end) = 0
    union all
    select
        'global_holdout' as check_name,
        'all' as scope,
        'all' as subject,
        holdout.y as value,
        null as threshold,
        case
            when not settings.has_holdout then 'skipped'
            when holdout.d = 0 then 'fail'
            when holdout.y > 0 then 'warn'
            else 'pass'
        end as status,
        case
            when not settings.has_holdout then 'No holdout is set (uplift_holdout).'
            when holdout.d = 0 then 'uplift_holdout matches no customer id of the other inputs.'
            else concat(
                'The holdout has ', {{ uplift_format_count('holdout.d') }}, ' customers, who had ',
                {{ uplift_format_count('holdout.y') }}, ' contacts.'
            )
        end as finding
    from {{ ref('persuadable', 'stg_uplift__settings') }} as settings
    left join {{ ref('persuadable', 'int_uplift__holdout_aggregates') }} as holdout
        on holdout.measure = 'breaches'
),

consent_checks as (
    {{ uplift_check_suppressions(
        ref('persuadable', 'int_uplift__inputs'),
        ref('persuadable', 'int_uplift__opt_outs'),
        source('uplift_inputs', 'suppressions'),
        'thresholds',
    ) }}
),

results as (
    {% for relation, scope in [
        (ref('persuadable', 'int_uplift__input_checks'), 'scope'),
        (uplift_ref_events('int_uplift__event_checks'), "'all'"),
        ('consent_checks', "'all'"),
        (ref('persuadable', 'int_uplift__randomisation_checks'), 'campaign'),
        (ref('persuadable', 'int_uplift__release_checks'), 'scope'),
        ('monitoring_checks', 'scope'),
        ('drift_checks', 'scope'),
        ('campaign_checks', 'scope'),
    ] -%}
        select
            check_name,
            {{ scope }} as scope,
            subject,
            value,
            threshold,
            status,
            finding
        from {{ relation }}
        {{ 'union all' if not loop.last }}
    {% endfor -%}
),

monitored_scores as (
    select count(*) as score_count from {{ ref('persuadable', 'uplift_score_drift') }}
    where is_latest
),

-- Why a check may give no result, by what it needs.
requirements as (
    select
        thresholds.*,
        case thresholds.needs
            when 'input' then status.no_input_reason
            when 'experiment' then status.no_readout_reason
            when 'features' then status.no_features_reason
            when 'events' then status.no_events_reason
            when 'joined_inputs' then status.no_join_reason
            when 'propensity_model'
                then case
                    when propensity_model.model_version is null
                        then 'There is no propensity model. ' || propensity_model.reason
                end
            when 'any_model' then case
                when coalesce(uplift_models.model_version, propensity_model.model_version) is null
                    then 'There is no model to watch.'
                when monitored_scores.score_count = 0
                    then 'Too few customers had events in the last 28 days, now or in training.'
            end
        end as skip_reason
    from thresholds
    cross join skip_reasons as status
    cross join uplift_models
    cross join monitored_scores
    cross join {{ ref('persuadable', 'int_uplift__propensity_model') }} as propensity_model
),

answered as (
    select
        requirements.check_name,
        coalesce(results.scope, 'all') as scope,
        coalesce(results.subject, 'all') as subject,
        results.value,
        results.threshold,
        case
            when requirements.check_name <> 'feature_drift' or tracking.peak_finding is null
                then requirements.advice
        end as advice,
        case
            when results.status in ('pass', 'warn', 'fail', 'skipped') then results.status
            when results.check_name is null and requirements.skip_reason is not null then 'skipped'
            else 'fail'
        end as status,
        coalesce(results.finding, requirements.skip_reason, 'The check gave no result.') as finding
    from requirements
    cross join tracking
    left join results on requirements.check_name = results.check_name
),

accepted_failures as (
    select
        answered.check_name,
        answered.scope,
        answered.subject,
        bool_or(clock.local_date <= acceptances.until) as is_accepted,
        max(acceptances.until) as until,
        max_by(acceptances.reason, concat(acceptances.until, acceptances.reason)) as reason
    from answered
    inner join acceptances
        on
            answered.check_name = acceptances.check_name
            and answered.scope = coalesce(acceptances.scope, answered.scope)
            and answered.subject = coalesce(acceptances.subject, answered.subject)
    cross join clock
    where answered.status = 'fail' and coalesce(acceptances.since <= clock.local_date, true)
    group by answered.check_name, answered.scope, answered.subject
),

final as (
    select
        answered.check_name,
        answered.subject,
        answered.value,
        answered.threshold,
        case when accepted.is_accepted then 'warn' else answered.status end as status,
        concat_ws(
            ' ',
            answered.finding,
            case
                when accepted.is_accepted
                    then concat('Accepted until ', accepted.until, ': ', accepted.reason)
                when answered.status in ('warn', 'fail') then answered.advice
            end,
            case
                when not accepted.is_accepted
                    then concat('Its acceptance ended on ', accepted.until, '.')
            end
        ) as message,
        case when accepted.is_accepted then accepted.until end as accepted_until,
        case when accepted.is_accepted then accepted.reason end as accepted_reason,
        answered.scope
    from answered
    left join accepted_failures as accepted
        on
            answered.check_name = accepted.check_name
            and answered.scope = accepted.scope
            and answered.subject = accepted.subject
)

select * from final
