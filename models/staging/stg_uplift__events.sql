{{ config(materialized='uplift_view') }}

-- One row per row of the log. One without any id is left out, which is no fault.
-- depends_on: {{ ref('persuadable', 'int_uplift__inputs') }}
select
    *,
    case
        when unreadable is not null then unreadable
        when raw_customer_id is null and anonymous_id is null then null
        when occurred_at is null then 'occurred_at is empty'
        when occurred_at not between timestamp '1980-01-01' and {{ uplift_utc_now() }}
            then concat('occurred_at is ', occurred_at, ', before 1980 or in the future')
        when loaded_at not between timestamp '1980-01-01' and {{ uplift_utc_now() }}
            then concat('loaded_at is ', loaded_at, ', before 1980 or in the future')
    end as reject_reason
from {{ source('uplift_inputs', 'events') }}
