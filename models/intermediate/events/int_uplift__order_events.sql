{{ config(enabled=uplift_has_events(), materialized='uplift_view') }}

{% set order_lines = ref('persuadable', 'int_uplift__order_lines') -%}
{% set is_purchase = 'lines.event_type = ' ~ uplift_encode_event_type('purchase') -%}

-- One row per purchase or refund.
with lines as (
    {{ uplift_select_order_lines(
        ref('persuadable', 'int_uplift__stored_orders'),
        ref('persuadable', 'int_uplift__duplicate_events'),
        ref('persuadable', 'int_uplift__identity_links'),
        ref('persuadable', 'int_uplift__event_cutoff'),
    ) }}
)

select
    lines.customer_id,
    lines.occurred_us,
    lines.known_us,
    {{ is_purchase }} as is_order,
    -- A decimal, so that sums do not depend on the order of addition.
    try_cast(
        case when {{ is_purchase }} then lines.revenue else -abs(lines.revenue) end
        as decimal(18, 4)
    ) as revenue
from lines
where
    not exists (
        select 1 from {{ order_lines }} as shared
        where shared.order_key = lines.order_key
    )
union all
select
    customer_id,
    occurred_us,
    known_us,
    is_order,
    revenue
from {{ order_lines }}
