{% set campaigns = uplift_read_items(ref('persuadable', 'stg_uplift__settings'), 'campaigns') -%}
{% set day = uplift_micros_in('day') -%}

-- One row per match key of the customers who may not be contacted now, with each campaign's reason.
with contact_log as (
    select * from {{ ref('persuadable', 'stg_uplift__contact_log') }}
),

coverage as (
    select * from {{ ref('persuadable', 'int_uplift__event_coverage') }}
),

settings as (
    select * from {{ ref('persuadable', 'stg_uplift__settings') }}
),

campaigns as (
    select {{ uplift_unnest('campaigns') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
),

sent as (
    select
        contact_log.*,
        campaigns.campaign_number,
        campaigns.outcome_days,
        {{ uplift_to_micros('least(coverage.as_of, ' ~ uplift_utc_now() ~ ')') }}
        - {{ uplift_to_micros('contact_log.sent_at') }} as age_us
    from contact_log
    inner join campaigns on contact_log.campaign = campaigns.campaign
    cross join coverage
),

opt_outs as (
    select * from {{ ref('persuadable', 'int_uplift__opt_outs') }}
    where status = 'current'
),

links as (
    select * from {{ uplift_ref_events('int_uplift__identity_links') }}
),

link_ends as (
    select
        customer_id as own_id,
        anonymous_id as linked_id
    from links
    union all
    select
        anonymous_id as own_id,
        customer_id as linked_id
    from links
),

linked_ids as (
    select
        customer_id,
        input_name
    from opt_outs
    union all
    select
        link_ends.linked_id as customer_id,
        opt_outs.input_name
    from opt_outs
    inner join link_ends
        on
            {{ uplift_match_key('opt_outs.customer_id') }}
            = {{ uplift_match_key('link_ends.own_id') }}
),

-- While a send is measured, its control group must be exactly as eligible as its contacts. So a
-- customer who was held back counts as contacted until the outcome window closes.
contacts as (
    select
        customer_id,
        campaign_number,
        arm = 'control' as is_control,
        age_us,
        true as is_listed
    from sent
    where arm <> 'control' or (target_arm is not null and age_us < outcome_days * {{ day }})
    union all
    select
        assignments.raw_customer_id as customer_id,
        campaigns.campaign_number,
        assignments.is_control,
        coverage.now_us - {{ uplift_to_micros('assignments.assigned_at') }} as age_us,
        false as is_listed
    from {{ ref('persuadable', 'int_uplift__assignments') }} as assignments
    inner join campaigns on assignments.campaign = campaigns.campaign
    inner join settings on settings.cap_days is not null
    cross join coverage
    where
        assignments.exclusion_reason is null
        and assignments.experiment_id not in (select sent.release_id from sent)
        and (
            not assignments.is_control
            or {{ uplift_is_open('assignments.assigned_at', 'campaigns', 'coverage') }}
        )
),

capped as (
    select {{ uplift_match_key('contacts.customer_id') }} as match_key
    from contacts
    inner join settings on contacts.age_us < settings.cap_days * {{ day }}
    group by all
    having count(*) >= max(settings.cap_contacts)
),

-- A null campaign_number stands for every campaign.
reasons as (
    select
        {{ uplift_match_key('customer_id') }} as match_key,
        null as campaign_number,
        case input_name when 'customers' then 'opted out' else 'suppressed' end as reason,
        case input_name when 'customers' then 0 else 1 end as precedence
    from linked_ids
    union all
    select
        {{ uplift_match_key('contacts.customer_id') }} as match_key,
        campaigns.campaign_number,
        case when contacts.is_control then 'in a control group' else 'contacted recently' end
            as reason,
        case when contacts.is_control then 3 else 2 end as precedence
    from contacts
    cross join settings
    inner join campaigns
        on contacts.age_us < {{ day }} * case
            when contacts.campaign_number = campaigns.campaign_number
                then campaigns.contact_gap_days
            -- Without a frequency cap, the top-level gap holds across campaigns.
            when settings.cap_days is null then settings.contact_gap_days
        end
    where contacts.is_listed and campaigns.has_list
    union all
    select
        match_key,
        null as campaign_number,
        'at the frequency cap' as reason,
        4 as precedence
    from capped
)

select
    {% for campaign in campaigns -%}
        {% set number = campaign.campaign_number -%}
        min_by(reason, case when coalesce(campaign_number = {{ number }}, true) then precedence end)
            as reason_{{ number }},
    {% endfor -%}
    match_key
from reasons
group by match_key
