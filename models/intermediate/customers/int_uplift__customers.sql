{{ config(materialized='uplift_view') }}

-- One row per readable customer of the customers input. Of a duplicated id, the first row counts.
select
    staged.*,
    coalesce(duplicates.first_signed_up_at, staged.signed_up_at) as first_signed_up_at
from {{ ref('persuadable', 'stg_uplift__customers') }} as staged
left join {{ ref('persuadable', 'int_uplift__duplicate_customers') }} as duplicates
    on staged.customer_id = duplicates.customer_id
where staged.reject_reason is null and coalesce(staged.input_row = duplicates.first_row, true)
