-- One row per id that the customers input repeats. As a table, it spares each reader a scan.
select
    customer_id,
    min(input_row) as first_row,
    min(signed_up_at) as first_signed_up_at
from {{ ref('persuadable', 'stg_uplift__customers') }}
where reject_reason is null
group by customer_id
having count(*) > 1
