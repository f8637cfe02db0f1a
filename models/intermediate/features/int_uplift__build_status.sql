-- One row per campaign: what this build is about, and why its inputs leave any part out.
with settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from settings
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
),

experiments as (
    select
        campaigns.campaign,
        count(own.experiment_id) as experiment_count,
        count(case when own.is_comparable then 1 end) as comparable_count,
        cast(coalesce(sum(own.customer_count), 0) as bigint) as assignment_count,
        cast(coalesce(sum(case when own.is_training then own.customer_count end), 0) as bigint)
            as training_count
    from campaigns
    left join {{ ref('persuadable', 'int_uplift__experiments') }} as own
        on campaigns.campaign = own.campaign
    group by campaigns.campaign
),

features as (
    select
        campaigns.campaign,
        count(case when array_contains(catalog.campaigns, campaigns.campaign) then 1 end)
            as feature_count,
        coalesce(max(case
            when array_contains(catalog.campaigns, campaigns.campaign) then catalog.window_days
        end), 0) as uplift_window
    from campaigns
    left join {{ ref('persuadable', 'int_uplift__feature_catalog') }} as catalog on true
    group by campaigns.campaign
),

readout as (
    select
        experiments.*,
        case
            when not inputs.has_experiment and experiments.experiment_count = 0
                then 'No experiment is set. Set uplift_experiment to a randomised campaign.'
            when experiments.experiment_count = 0 and campaigns.trains_on_all
                then 'No experiment_id matches this campaign. Check its `experiments`.'
            when experiments.experiment_count = 0 then 'The experiment has no readable rows.'
            when experiments.comparable_count = 0
                then 'The experiment has one arm only. It needs a control arm and a treated arm.'
        end as no_readout_reason
    from experiments
    inner join campaigns on experiments.campaign = campaigns.campaign
    cross join inputs
),

balance as (
    select
        readout.*,
        features.feature_count,
        features.uplift_window,
        case
            when readout.no_readout_reason is not null then readout.no_readout_reason
            when features.feature_count = 0
                then concat(
                    'There are no features. List some under uplift_experiment.features, or give ',
                    'uplift_events from at least a week before assigned_at.'
                )
        end as no_features_reason
    from readout
    inner join features on readout.campaign = features.campaign
)

select
    campaigns.*,
    inputs.dataset,
    coverage.as_of,
    coverage.period,
    balance.uplift_window,
    balance.assignment_count,
    balance.training_count,
    inputs.experiment_has_customer_id or not inputs.has_experiment as experiment_has_customer_id,
    least(settings.max_training_rows, settings.max_training_values / (balance.feature_count + 1))
        as max_training_rows,
    balance.no_readout_reason,
    balance.no_features_reason,
    case
        when not (inputs.has_experiment or inputs.has_events or inputs.has_customers)
            then 'No input is set. Set uplift_experiment or uplift_events.'
    end as no_input_reason,
    case when coverage.started_at is null then coverage.no_propensity_reason end
        as no_events_reason,
    case
        when not inputs.is_experiment_joinable
            then 'This needs an event log, and an experiment with customer_id and assigned_at.'
        else balance.no_readout_reason
    end as no_join_reason,
    case
        when balance.no_readout_reason is not null then balance.no_readout_reason
        when not inputs.has_events and balance.no_features_reason is not null
            then balance.no_features_reason
        when balance.training_count = 0
            then concat(
                'No experiment has complete outcomes. Map uplift_experiment.columns.converted, ',
                'or wait until the outcome windows (uplift_outcome_days) have closed.'
            )
        else balance.no_features_reason
    end as no_training_reason
from balance
inner join campaigns on balance.campaign = campaigns.campaign
cross join settings
cross join inputs
cross join coverage
