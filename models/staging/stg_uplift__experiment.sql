-- One row per row of the experiment. A row with a reject_reason goes no further.
with settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

raw_rows as (
    select
        loaded.*,
        -- These stand for a missing value, unless the settings name such an arm.
        lower(loaded.arm_label) in ('na', 'n/a', '#n/a', '<na>', 'nan', 'null')
        and not array_contains(settings.named_arms, lower(loaded.arm_label)) as is_unassigned
    from {{ source('uplift_inputs', 'experiment') }} as loaded
    cross join settings
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
)

select
    raw_rows.*,
    coalesce(raw_rows.raw_experiment_id, 'campaign') as experiment_id,
    case
        when raw_rows.is_unassigned then concat('arm is "', raw_rows.arm_label, '": not assigned')
        when raw_rows.unreadable is not null then raw_rows.unreadable
        when raw_rows.arm_label is null then 'arm is empty'
        when inputs.experiment_has_customer_id and raw_rows.raw_customer_id is null
            then 'customer_id is empty'
        when inputs.experiment_has_experiment_id and raw_rows.raw_experiment_id is null
            then 'experiment_id is empty'
        when inputs.experiment_has_assigned_at and raw_rows.assigned_at is null
            then 'assigned_at is empty'
        when raw_rows.assigned_at not between timestamp '1980-01-01' and {{ uplift_utc_now() }}
            then concat('assigned_at is ', raw_rows.assigned_at, ', before 1980 or in the future')
        when inputs.experiment_has_converted and raw_rows.raw_converted is null
            then 'converted is empty; if that means no, map it with coalesce'
        when raw_rows.raw_converted not in (0, 1)
            then concat('converted is ', raw_rows.raw_converted, ', which is neither 0 nor 1')
        when
            inputs.experiment_has_revenue
            and raw_rows.raw_converted = 1 and raw_rows.raw_revenue is null
            then 'revenue is empty for a customer who converted; if that means 0, use coalesce'
        when
            inputs.experiment_has_probability
            and coalesce(raw_rows.raw_probability <= 0 or raw_rows.raw_probability >= 1, true)
            then 'probability is not strictly between 0 and 1'
    end as reject_reason
from raw_rows
cross join inputs
cross join settings
where coalesce(raw_rows.assigned_at < settings.as_of, true)
