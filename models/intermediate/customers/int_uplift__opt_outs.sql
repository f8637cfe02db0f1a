-- One row per opt-out in the inputs, and one per opt-out stored with the last release. One opt-out
-- among a customer's duplicate rows is enough.
with inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
),

stored as (
    {{ uplift_select_snapshot(source('uplift_state', 'opt_outs')) }}
),

refusals as (
    select
        'customers' as input_name,
        customer_id
    from {{ ref('persuadable', 'stg_uplift__customers') }}
    where not has_consented
    union distinct
    select
        'suppressions' as input_name,
        raw_customer_id as customer_id
    from {{ source('uplift_inputs', 'suppressions') }}
),

opt_outs as (
    select
        inputs.dataset,
        refusals.input_name,
        refusals.customer_id,
        {{ uplift_match_key('refusals.customer_id') }} as match_key,
        true as is_current
    from refusals
    cross join inputs
    where refusals.customer_id is not null
    union all
    select
        dataset,
        input_name,
        customer_id,
        {{ uplift_match_key('customer_id') }} as match_key,
        false as is_current
    from stored
),

known_ids as (
    select
        customer_id,
        true as is_in_customers
    from {{ ref('persuadable', 'stg_uplift__customers') }}
    union all
    select
        raw_customer_id as customer_id,
        false as is_in_customers
    from {{ ref('persuadable', 'stg_uplift__experiment') }}
    union all
    select
        customer_id,
        false as is_in_customers
    from {{ uplift_ref_events('int_uplift__event_customers') }}
    union all
    select
        anonymous_id as customer_id,
        false as is_in_customers
    from {{ uplift_ref_events('int_uplift__identity_links') }}
),

opt_out_keys as (
    select
        match_key,
        bool_or(is_current) as is_current
    from opt_outs
    group by match_key
),

known_keys as (
    select
        opt_out_keys.match_key,
        bool_or(known_ids.is_in_customers) as is_in_customers
    from known_ids
    inner join opt_out_keys
        on {{ uplift_match_key('known_ids.customer_id') }} = opt_out_keys.match_key
    group by opt_out_keys.match_key
)

select
    opt_outs.dataset,
    opt_outs.input_name,
    opt_outs.customer_id,
    known_keys.match_key is not null as is_known,
    case
        when opt_outs.is_current then 'current'
        when not array_contains(inputs.related_datasets, opt_outs.dataset) then 'unrelated'
        when opt_out_keys.is_current then 'retained'
        when opt_outs.dataset <> inputs.dataset and known_keys.match_key is null then 'unrelated'
        -- A customer who was deleted from the customers input cannot be listed.
        when
            opt_outs.input_name = 'customers' and inputs.has_customers
            and not coalesce(known_keys.is_in_customers, false) then 'deleted'
        else 'vanished'
    end as status
from opt_outs
cross join inputs
inner join opt_out_keys on opt_outs.match_key = opt_out_keys.match_key
left join known_keys on opt_outs.match_key = known_keys.match_key
