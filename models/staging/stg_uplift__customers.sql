{{ config(materialized='uplift_view') }}

-- One row per row of the customers input. A view, since copying its features would take longer
-- than reading them again.
with raw_rows as (
    select * from {{ source('uplift_inputs', 'customers') }}
),

inputs as (
    select * from {{ ref('persuadable', 'int_uplift__inputs') }}
)

select
    raw_rows.*,
    raw_rows.raw_customer_id as customer_id,
    -- No answer is no consent.
    coalesce(raw_rows.contactable = 1, not inputs.customers_has_contactable) as has_consented,
    case
        when raw_rows.unreadable is not null then raw_rows.unreadable
        when raw_rows.raw_customer_id is null then 'customer_id is empty'
        when raw_rows.contactable not in (0, 1)
            then concat('contactable is ', raw_rows.contactable, ', which is neither 0 nor 1')
        when raw_rows.customer_margin > 1
            then concat('margin is ', raw_rows.customer_margin, ', but it is a share of revenue')
        when raw_rows.signed_up_at not between timestamp '1980-01-01' and {{ uplift_utc_now() }}
            then 'signed_up_at is before 1980 or in the future'
    end as reject_reason
from raw_rows
cross join inputs
