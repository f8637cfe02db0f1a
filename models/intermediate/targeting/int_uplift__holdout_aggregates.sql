{% set settings = ref('persuadable', 'stg_uplift__settings') -%}
{% set customers = ref('persuadable', 'int_uplift__customers') -%}
{% set assignments = ref('persuadable', 'int_uplift__assignments') -%}
{% set coverage = ref('persuadable', 'int_uplift__event_coverage') -%}
{% set event_customers = uplift_ref_events('int_uplift__event_customers') -%}
{% set order_events = uplift_ref_events('int_uplift__order_events') -%}
{% set holdout = source('uplift_inputs', 'holdout') -%}
{% set measures = {
    'converted': 'order_count', 'revenue': 'revenue', 'gross_profit': 'gross_profit',
} -%}

-- One row per month, measure, side and hash bucket of the global holdout's comparison with everyone
-- else. Without starts_at, it begins with the first send from which on no member was contacted.
{% if uplift_read_rows(settings) | selectattr('has_holdout') | list -%}
    with settings as (
        select * from {{ settings }}
    ),

    customers as (
        select * from {{ customers }}
    ),

    assignments as {{ uplift_not_materialized() }} (
        select
            raw_customer_id as customer_id,
            is_control,
            assigned_at
        from {{ assignments }}
        where exclusion_reason is null and raw_customer_id is not null
    ),

    known as (
        select customer_id from {{ event_customers }}
        where is_seen
        union all
        select customer_id from customers
        union all
        select customer_id from assignments
    ),

    distinct_ids as (
        select distinct customer_id from known
    ),

    listed as (
        {{ uplift_select_holdout_keys(holdout) }}
    ),

    population as (
        select
            distinct_ids.customer_id,
            {{ uplift_is_in_holdout('distinct_ids.customer_id', 'listed.match_key') }}
                as is_control,
            {{ uplift_assign_bucket(uplift_hash_key('settings.seed', 'distinct_ids.customer_id')) }}
                as bucket
        from distinct_ids
        cross join settings
        left join listed on {{ uplift_match_key('distinct_ids.customer_id') }} = listed.match_key
    ),

    sends as (
        select
            assignments.assigned_at,
            count(case when population.is_control then 1 end) as breach_count
        from assignments
        inner join population on assignments.customer_id = population.customer_id
        cross join settings
        where
            not assignments.is_control
            and coalesce(assignments.assigned_at < settings.holdout_ends_at, true)
        group by assignments.assigned_at
    ),

    clean_sends as (
        select min(assigned_at) as first_sent_at from sends
        where not exists (
            select 1 from sends as later
            where later.breach_count > 0 and later.assigned_at >= sends.assigned_at
        )
    ),

    started as (
        select coalesce(settings.holdout_starts_at, clean_sends.first_sent_at) as started_at
        from settings
        cross join clean_sends
    ),

    period as (
        select
            started.started_at,
            least(settings.holdout_ends_at, coverage.as_of) as ended_at
        from settings
        cross join started
        inner join {{ coverage }} as coverage
            on coverage.has_purchase
    ),

    totals as (
        select
            {{ uplift_format_month(uplift_from_micros('orders.occurred_us'), 'settings.timezone') }}
                as month,
            population.is_control,
            population.bucket,
            count(case when orders.is_order then 1 end) as order_count,
            sum(cast(orders.revenue as double)) as revenue,
            sum(coalesce(
                coalesce(customers.customer_margin, settings.margin)
                * cast(orders.revenue as double),
                coalesce(customers.customer_value_per_conversion, settings.value_per_conversion)
                * cast(orders.is_order as int)
            )) as gross_profit
        from {{ order_events }} as orders
        inner join period
            on
                orders.occurred_us >= {{ uplift_to_micros('period.started_at') }}
                and orders.occurred_us < {{ uplift_to_micros('period.ended_at') }}
        inner join population on orders.customer_id = population.customer_id
        left join customers on orders.customer_id = customers.customer_id
        cross join settings
        group by all
    ),

    sizes as (
        select
            is_control,
            bucket,
            count(*) as customer_count
        from population
        group by is_control, bucket
    )

    -- For the check: the contacts that members have had, and the number of members.
    select
        '' as month,
        'breaches' as measure,
        true as is_control,
        0 as bucket,
        (
            select cast(coalesce(sum(sends.breach_count), 0) as double)
            from sends
            cross join started
            where coalesce(sends.assigned_at >= started.started_at, true)
        ) as y,
        cast(coalesce(sum(case when sizes.is_control then sizes.customer_count end), 0) as bigint)
            as d,
        null as started_at,
        null as ended_at
    from sizes
    {% for measure, column in measures.items() -%}
        union all
        select
            months.month,
            '{{ measure }}' as measure,
            sizes.is_control,
            sizes.bucket,
            cast(coalesce(totals.{{ column }}, 0) as double) as y,
            sizes.customer_count as d,
            period.started_at,
            period.ended_at
        from (
            select distinct own.month from totals as own
            where own.{{ column }} is not null
        ) as months
        cross join sizes
        cross join period
        left join totals
            on
                months.month = totals.month
                and sizes.is_control = totals.is_control
                and sizes.bucket = totals.bucket
    {% endfor %}
{%- else -%}
    {{ uplift_select_no_rows({
        'string': 'month measure', 'boolean': 'is_control', 'bigint': 'bucket d', 'double': 'y',
        'timestamp': 'started_at ended_at',
    }) }}
{%- endif %}
