{% set spaced_label = uplift_replace_all('labels.arm_label', '[\\s\\p{Z}]+', ' ') -%}

-- One row per experiment and spelling of an arm. Labels that differ only in case or spacing are
-- one arm, shown in its commonest spelling. Each sent list that the log can judge is an experiment.
with inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

sent_lists as (
    select distinct
        release_id,
        campaign
    from {{ ref('persuadable', 'stg_uplift__contact_log') }}
    where is_current_dataset
),

input_labels as (
    select
        experiment_id,
        arm_label,
        false as is_from_log,
        count(*) as row_count
    from {{ ref('persuadable', 'stg_uplift__experiment') }}
    where reject_reason is null
    group by experiment_id, arm_label
),

sent_labels as (
    select
        contact_log.release_id as experiment_id,
        contact_log.arm as arm_label,
        true as is_from_log,
        count(*) as row_count
    from {{ ref('persuadable', 'stg_uplift__contact_log') }} as contact_log
    inner join campaigns on contact_log.campaign = campaigns.campaign
    cross join inputs
    where
        -- The log's outcome is an order, which is not the harm that such an experiment records.
        not (
            campaigns.outcome_sign < 0
            and (inputs.experiment_has_converted or inputs.experiment_has_revenue)
        )
        and inputs.has_events
        and contact_log.is_current_dataset
        and contact_log.probability < 1
        -- The user may give the log back as the experiment, with outcomes or features added.
        and contact_log.release_id not in (select input_labels.experiment_id from input_labels)
    group by contact_log.release_id, contact_log.arm
),

labels as (
    select * from input_labels
    union all
    select * from sent_labels
)

select
    labels.experiment_id,
    labels.arm_label,
    labels.is_from_log,
    labels.row_count,
    sent_lists.campaign as sent_campaign,
    first_value({{ spaced_label }}) over (
        partition by lower({{ spaced_label }}) order by labels.row_count desc, labels.arm_label asc
    ) as arm
from labels
left join sent_lists on labels.experiment_id = sent_lists.release_id
