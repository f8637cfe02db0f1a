{{ config(enabled=uplift_has_events()) }}

-- One row per kind of event: a combination of name, device and channel, which is interpreted once.
with kinds as (
    select
        event_name,
        device,
        channel,
        sum(row_count) as row_count,
        sum(reject_count) as reject_count,
        sum(unreadable_feature_count) as unreadable_feature_count,
        min(unreadable_feature) as unreadable_feature,
        sum(identified_count) as identified_count,
        sum(case when is_usable then row_count else 0 end) as usable_count,
        sum(case when is_usable then late_count else 0 end) as late_count,
        min(case when is_usable then first_at end) as first_at,
        max(case when is_usable then last_at end) as last_at,
        min(first_identified_at) as first_identified_at
    from {{ ref('persuadable', 'int_uplift__event_days') }}
    group by event_name, device, channel
),

event_names as (
    select {{ uplift_unnest('event_names') }} from {{ ref('persuadable', 'stg_uplift__settings') }}
)

select
    kinds.*,
    -- Of events at one instant, the lowest id gives a session its device and channel.
    cast(row_number() over (
        order by
            nullif(kinds.channel, 'direct') nulls last, kinds.channel nulls last,
            kinds.device nulls last, kinds.event_name nulls last
    ) as int) as kind_id,
    {{ uplift_hash(['kinds.event_name', 'kinds.device', 'kinds.channel']) }} as kind_key,
    coalesce(event_names.event_type, 'other') as event_type_name,
    cast(case event_names.event_type
        {% for event_type in uplift_list_event_types() -%}
            when '{{ event_type }}' then {{ loop.index }}
        {% endfor -%}
        when 'non_visit' then -1
        else 0
    end as tinyint) as event_type,
    lower(kinds.device)
    in ('mobile', 'mob', 'phone', 'smartphone', 'tablet', 'ios', 'android', 'app') as is_mobile,
    lower(kinds.channel) in ('email', 'e-mail', 'e_mail', 'newsletter') as is_email,
    lower(kinds.channel) in ('cpc', 'ppc', 'cpm', 'display', 'ads', 'affiliate', 'retargeting')
    or lower(kinds.channel) like 'paid%' as is_paid
from kinds
left join event_names
    on
        {{ uplift_replace_all('lower(kinds.event_name)', '[\\s_-]+', '') }}
        = event_names.normalised_name
