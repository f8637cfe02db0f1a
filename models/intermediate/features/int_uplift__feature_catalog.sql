-- One row per feature, and which models may use it. Every feature of the log is computed, so that
-- a live model keeps its inputs when a signal stops.
with user_columns as (
    select {{ uplift_unnest('features') }} from {{ ref('persuadable', 'int_uplift__inputs') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
    where started_at is not null
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

training as (
    select
        campaign,
        {{ uplift_to_micros('min(early_assigned_at)') }} as training_us
    from {{ ref('persuadable', 'int_uplift__experiments') }}
    where is_training and is_in_log
    group by campaign
),

definitions as (
    select
        stem,
        concat(' ', coalesce(needs, ''), ' ') as needs,
        shortest_window,
        description
    from {{ ref('persuadable', 'uplift_feature_definitions') }}
    union all
    select
        name as stem,
        '' as needs,
        0 as shortest_window,
        concat('Sum of ', name) as description
    from user_columns
    where source = 'events'
),

windowed as (
    select
        concat(definitions.stem, '_', windows.window_days, 'd') as feature,
        concat(definitions.description, ', in the last ', windows.window_days, ' days')
            as description,
        windows.window_days,
        true
        {% for name in uplift_list_signals() -%}
            and (coverage.has_{{ name }} or not contains(definitions.needs, ' {{ name }} '))
        {% endfor -%}
            as has_signals,
        -- The shortest window is always allowed.
        {{ uplift_to_micros('coverage.started_at') }}
        + windows.window_days * {{ uplift_micros_in('day') }} as covered_from_us,
        {{ uplift_to_micros('coverage.as_of') }} as as_of_us,
        coverage.propensity_window
    from definitions
    inner join (values (7), (28), (84)) as windows (window_days)
        on definitions.shortest_window <= windows.window_days
    cross join coverage
),

features as (
    select
        name as feature,
        column_name,
        kind,
        source,
        null as description,
        cast(null as bigint) as window_days,
        true as is_supported,
        false as is_for_propensity
    from user_columns
    where source <> 'events'
    union all
    select
        feature,
        feature as column_name,
        'number' as kind,
        'events' as source,
        description,
        window_days,
        has_signals and (window_days = 7 or covered_from_us <= as_of_us) as is_supported,
        has_signals and window_days <= propensity_window as is_for_propensity
    from windowed
    union all
    -- It rises every day by construction, so a model of it would always be out of date.
    select
        'tenure_days' as feature,
        'tenure_days' as column_name,
        'number' as kind,
        'events' as source,
        'Days since sign-up, or else since the first event' as description,
        0 as window_days,
        true as is_supported,
        false as is_for_propensity
    from coverage
),

uses as (
    select
        user_columns.column_name,
        campaigns.campaign
    from user_columns
    inner join campaigns
        on
            user_columns.source = 'customers'
            or array_contains(user_columns.campaigns, campaigns.campaign)
    union all
    select
        windowed.feature as column_name,
        training.campaign
    from windowed
    inner join training
        on windowed.window_days = 7 or windowed.covered_from_us <= training.training_us
    where windowed.has_signals
),

users as (
    select
        column_name,
        array_agg(campaign) as campaigns
    from uses
    group by column_name
)

select
    features.*,
    users.campaigns,
    users.campaigns is not null as is_for_uplift
from features
left join users on features.column_name = users.column_name
order by features.column_name
