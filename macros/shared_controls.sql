{# One row per row of `windows` that holds the customer's assignment to a later experiment with much
   the same control group, and the time of the first such. Sent lists are drawn independently. #}
{% macro uplift_select_shared_control_cuts(windows) -%}
    with longest as (
        select max(closes_us - opens_us) as length_us from {{ windows }}
        having min(experiment_id) <> max(experiment_id)
    ),

    -- A window reaches no further than the next period, which keeps the join linear.
    sends as (
        select
            *,
            {{ uplift_divide('opens_us', 'length_us') }} as period
        from {{ windows }}
        cross join longest
        where not is_from_log
    ),

    pairs as (
        select
            earlier.experiment_id,
            earlier.customer_id,
            earlier.is_control,
            later.experiment_id as later_experiment_id,
            later.is_control as is_later_control,
            later.opens_us as later_opens_us,
            1 / (earlier.probability * later.probability) as weight
        from (
            select
                sends.*,
                sends.period + offsets.period_offset as reached_period
            from sends
            cross join range(2) as offsets (period_offset)
        ) as earlier
        inner join sends as later
            on earlier.customer_id = later.customer_id and earlier.reached_period = later.period
        where
            later.opens_us < earlier.closes_us
            and (
                later.opens_us > earlier.opens_us
                or (later.opens_us = earlier.opens_us and later.experiment_id > earlier.experiment_id)
            )
    ),

    -- Under independent draws, both sides have the same weighted share in the later control group.
    sides as (
        select
            experiment_id,
            later_experiment_id,
            (case when is_control then 1 else -1 end)
            * sum(case when is_later_control then weight else 0 end) / sum(weight) as signed_share,
            sum(weight * weight) / power(sum(weight), 2) / 4 as max_variance
        from pairs
        group by experiment_id, later_experiment_id, is_control
    ),

    associated as (
        select
            experiment_id,
            later_experiment_id
        from sides
        group by experiment_id, later_experiment_id
        having count(*) = 2 and sum(signed_share) > greatest(3e-1, 5 * sqrt(sum(max_variance)))
    )

    select
        pairs.experiment_id,
        pairs.customer_id,
        min(pairs.later_opens_us) as cut_us
    from pairs
    inner join associated
        on
            pairs.experiment_id = associated.experiment_id
            and pairs.later_experiment_id = associated.later_experiment_id
    group by pairs.experiment_id, pairs.customer_id
{%- endmacro %}
