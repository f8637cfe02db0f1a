{# One row per row of the list of customers never to contact. #}
{% macro uplift_stage_suppressions(suppressions) -%}
    (
        select
            *,
            coalesce(unreadable, case when raw_customer_id is null then 'customer_id is empty' end)
                as reject_reason
        from {{ suppressions }}
    )
{%- endmacro %}


{# The results of suppression_integrity. Each source of opt-outs is judged alone, so that a large
   one cannot hide the loss of a small one. Up to 20 customers may always subscribe again. #}
{% macro uplift_check_suppressions(inputs, opt_outs, suppressions, thresholds) -%}
    with unreadable_ids as (
        select count(unreadable) as unreadable_count
        from {{ suppressions }}
        where raw_customer_id is null
    ),

    sources as (
        select
            'customers' as input_name,
            customers_has_contactable as is_set,
            0 as unreadable_count
        from {{ inputs }} as inputs
        union all
        select
            'suppressions' as input_name,
            inputs.has_suppressions as is_set,
            unreadable_ids.unreadable_count
        from {{ inputs }} as inputs
        cross join unreadable_ids
    ),

    counts as (
        select
            sources.input_name,
            sources.is_set,
            sources.unreadable_count,
            count(case when opt_outs.status = 'current' then 1 end) as current_count,
            count(case when opt_outs.status = 'current' and opt_outs.is_known then 1 end)
                as known_count,
            count(case when opt_outs.status not in ('current', 'unrelated') then 1 end) as stored_count,
            count(case when opt_outs.status = 'vanished' then 1 end) as vanished_count
        from sources
        left join {{ opt_outs }} as opt_outs on sources.input_name = opt_outs.input_name
        group by sources.input_name, sources.is_set, sources.unreadable_count
    ),

    judged as (
        select
            counts.*,
            threshold.check_name,
            threshold.fail_at,
            counts.vanished_count > greatest(threshold.fail_at * counts.stored_count, 20)
                as has_lost_many,
            counts.input_name = 'suppressions' and counts.is_set and counts.known_count = 0
                as matches_nothing
        from counts
        inner join {{ thresholds }} as threshold on threshold.check_name = 'suppression_integrity'
    )

    select
        check_name,
        input_name as subject,
        vanished_count / nullif(stored_count, 0) as value,
        fail_at as threshold,
        case
            when has_lost_many or unreadable_count > 0 then 'fail'
            when matches_nothing and current_count + vanished_count > 0 then 'fail'
            -- An input that has always been empty may be that of a new shop.
            when matches_nothing then 'warn'
            when is_set or stored_count > 0 then 'pass'
            else 'skipped'
        end as status,
        concat_ws(
            ' ',
            case
                when not is_set then concat('No opt-outs are read from uplift_', input_name, '.')
                else concat(
                    'uplift_', input_name, ' holds ', {{ uplift_format_count('current_count') }},
                    ' opt-outs, of which ', {{ uplift_format_count('known_count') }},
                    ' match a known customer id.'
                )
            end,
            case
                when vanished_count > 0 then concat(
                    {{ uplift_format_count('vanished_count') }}, ' of the last release', chr(39), 's ',
                    {{ uplift_format_count('stored_count') }}, ' have vanished.'
                )
            end,
            case
                when unreadable_count > 0 then concat(
                    {{ uplift_format_count('unreadable_count') }},
                    ' ids are unreadable, and so cannot be suppressed: see uplift_rejects.'
                )
            end
        ) as finding
    from judged
{%- endmacro %}
