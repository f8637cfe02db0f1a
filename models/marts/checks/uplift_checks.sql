-- One row per check, scope and subject. A failure holds back its scope.
with list_checks as (
    select
        'contact_list' as check_name,
        case when releases.no_list_reason is null then 'uplift_contacts' else 'all' end as subject,
        cast(case when releases.no_list_reason is null then releases.contact_count end as double)
            as value,
        cast(null as double) as threshold,
        case
            when releases.no_list_reason is not null then 'skipped'
            when inputs.lists_row_numbers then 'warn'
            else 'pass'
        end as status,
        coalesce(releases.list_skip_reason, concat_ws(
            ' ',
            {{ uplift_format_count('releases.contact_count') }},
            'customers are worth contacting.',
            case
                when inputs.lists_row_numbers then concat(
                    'The experiment has no ids, so contacts.csv gives row numbers, as input_row. ',
                    'Map uplift_experiment.columns.customer_id before sending it.'
                )
            end
        )) as message,
        cast(null as date) as accepted_until,
        cast(null as string) as accepted_reason,
        releases.campaign as scope
    from {{ ref('persuadable', 'int_uplift__candidate_release') }} as releases
    cross join {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
    where releases.has_list
),

final as (
    select * from {{ ref('persuadable', 'int_uplift__checks') }}
    union all
    select * from list_checks
)

select * from final
order by status = 'fail' desc, status = 'warn' desc, check_name asc, scope asc, subject asc
