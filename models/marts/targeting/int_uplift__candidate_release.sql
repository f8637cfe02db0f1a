-- One row per campaign, and one for the propensity model: the release that this build proposes,
-- beside the live one. Its id follows from its content, so building the same thing twice makes no
-- second release.
with status as (
    select * from {{ ref('persuadable', 'int_uplift__build_status') }}
),

totals as (
    select * from {{ ref('persuadable', 'int_uplift__release_checks') }}
    where checksum is not null
),

uplift_models as (
    select * from {{ ref('persuadable', 'int_uplift__uplift_model') }}
),

design as (
    select * from {{ ref('persuadable', 'int_uplift__first_experiment_design') }}
),

failures as (
    select distinct scope from {{ ref('persuadable', 'int_uplift__checks') }}
    where status = 'fail'
),

decisions as (
    select
        campaign,
        count(arm) as contact_count,
        count(case when decision = 'hold_back' then 1 end) as held_back_count,
        count(case when arm <> coalesce(target_arm, '') then 1 end) as explored_count,
        round(sum(cost), 4) as cost,
        round(sum(promised_uplift), 4) as promised_outcome,
        round(sum(expected_profit), 4) as promised_profit,
        {{ uplift_checksum('hash_key', 'coalesce(expected_profit, 0) + coalesce(probability, 2)') }}
            as checksum
    from {{ ref('persuadable', 'int_uplift__candidate_decisions') }}
    group by campaign
),

first_experiment as (
    select
        count(case when arm <> 'control' then 1 end) as treated_count,
        count(case when arm = 'control' then 1 end) as control_count,
        {{ uplift_checksum('hash_key', 'probability') }} as checksum
    from {{ ref('persuadable', 'int_uplift__first_experiment_assignments') }}
),

headlines as (
    select
        campaign,
        experiment_id,
        row_number() over (
            partition by campaign
            order by
                is_comparable desc, last_assigned_at desc nulls last, is_training desc,
                experiment_id desc
        ) as recency
    from {{ ref('persuadable', 'int_uplift__experiments') }}
),

missing_lists as (
    select
        status.campaign,
        'There is no contact list. ' || case
            when not status.has_list then 'This campaign is only measured.'
            when uplift_models.model_version is null then 'It needs an uplift model.'
            when status.has_economics then policy.no_list_reason
            when status.outcome = 'revenue' then 'Set uplift_margin and uplift_contact_cost.'
            else 'Set uplift_value_per_conversion and uplift_contact_cost.'
        end as reason,
        case when uplift_models.model_version is null then uplift_models.reason end
            as no_model_reason
    from status
    left join uplift_models on status.campaign = uplift_models.campaign
    left join {{ ref('persuadable', 'int_uplift__policy_values') }} as policy
        on status.campaign = policy.campaign and policy.policy = 'uplift'
),

scopes as (
    select
        totals.*,
        not exists (
            select 1 from failures
            where failures.scope in ('all', totals.scope)
        ) as has_passed,
        -- A scope with no model, list or experiment is no reason to publish.
        totals.model_version is not null or status.has_list or status.assignment_count > 0
            as has_content
    from totals
    left join status on totals.scope = status.campaign
)

select
    -- The letter keeps YAML and spreadsheets from taking the id for a number.
    concat('r', substr(md5(concat_ws(
        '|', scopes.dataset, scopes.scope, scopes.as_of, scopes.model_version, scopes.checksum,
        decisions.checksum, first_experiment.checksum
    )), 1, 11)) as release_id,
    scopes.scope as campaign,
    scopes.dataset,
    scopes.as_of,
    scopes.has_passed and coalesce(bool_or(scopes.has_passed and scopes.has_content) over (), false)
        as is_released,
    coalesce(scopes.has_content, false) as has_content,
    coalesce(status.has_list, false) as has_list,
    coalesce(status.has_economics, false) as has_economics,
    settings.currency,
    case when status.campaign is not null then scopes.model_version end as uplift_version,
    case when status.campaign is null then scopes.model_version end as propensity_version,
    case when status.campaign is null then 0 else scopes.row_count end as score_count,
    case when status.campaign is null then scopes.row_count else 0 end as propensity_count,
    coalesce(decisions.contact_count, 0) as contact_count,
    coalesce(decisions.held_back_count, 0) as held_back_count,
    coalesce(decisions.explored_count, 0) as explored_count,
    decisions.cost,
    status.outcome,
    status.value,
    decisions.promised_outcome,
    decisions.promised_profit,
    scopes.live_release_id,
    headlines.experiment_id as headline_experiment_id,
    status.no_readout_reason,
    missing_lists.reason as list_skip_reason,
    missing_lists.reason || coalesce(' ' || missing_lists.no_model_reason, '') as no_list_reason,
    first_experiment.treated_count as first_treated_count,
    first_experiment.control_count as first_control_count,
    design.needed_count as first_needed_count,
    design.baseline as first_baseline,
    design.effect as first_effect
from scopes
cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
left join status on scopes.scope = status.campaign
left join decisions on scopes.scope = decisions.campaign
left join missing_lists on scopes.scope = missing_lists.campaign
left join headlines on scopes.scope = headlines.campaign and headlines.recency = 1
left join design on scopes.scope = design.campaign
left join first_experiment on design.campaign is not null
