{{ config(enabled=uplift_has_events()) }}

{% set purchase = uplift_encode_event_type('purchase') -%}
{% set refund = uplift_encode_event_type('refund') -%}

-- One row per purchase or refund that shares its order with another. The line that was known first
-- is the order, so no later one can change a past feature.
with lines as {{ uplift_not_materialized() }} (
    {{ uplift_select_order_lines(
        ref('persuadable', 'int_uplift__stored_orders'),
        ref('persuadable', 'int_uplift__duplicate_events'),
        ref('persuadable', 'int_uplift__identity_links'),
        ref('persuadable', 'int_uplift__event_cutoff'),
    ) }}
),

shared_keys as (
    select order_key from lines
    group by order_key
    having count(*) > 1
),

numbered as (
    select
        *,
        -- Without an order id, lines at one instant are one order.
        row_number() over (
            partition by
                customer_id, event_type, order_id, case when order_id is null then occurred_us end
            order by known_us asc, occurred_us asc, revenue desc nulls last
        ) as line_number
    from lines
    where order_key in (select shared_keys.order_key from shared_keys)
),

amounts as (
    select
        numbered.*,
        inputs.events_has_order_totals and numbered.order_id is not null as has_order_total,
        -- A decimal, so that sums do not depend on the order of addition.
        try_cast(case
            when numbered.event_type = {{ refund }} then abs(numbered.revenue)
            when numbered.line_number = 1 or not inputs.events_has_order_totals
                then numbered.revenue
        end as decimal(18, 4)) as amount
    from numbered
    cross join {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
),

-- Under a preset, a refund takes back no more than is left of its order, and all of that if it
-- has no amount.
balances as (
    select
        *,
        sum(case when event_type = {{ purchase }} and has_order_total then amount end)
            over earlier_lines as paid_amount,
        sum(case when event_type = {{ refund }} then coalesce(amount, 10000000000000) end)
            over earlier_lines as refunded_amount
    from amounts
    window earlier_lines as (
        partition by customer_id, order_id order by known_us, occurred_us, event_type, line_number
        rows between unbounded preceding and 1 preceding
    )
)

select
    order_key,
    customer_id,
    occurred_us,
    known_us,
    event_type = {{ purchase }} and line_number = 1 as is_order,
    cast(case
        when event_type <> {{ refund }} then amount
        when paid_amount is null then -amount
        else -least(amount, greatest(paid_amount - coalesce(refunded_amount, 0), 0))
    end as decimal(18, 4)) as revenue
from balances
