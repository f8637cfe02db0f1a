{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    pre_hook="{{ persuadable.uplift_delete_rows(
        'not ' ~ persuadable.uplift_is_part_unchanged(
            ref('persuadable', 'int_uplift__inputs'), ref('persuadable', 'stg_uplift__settings')
        )
    ) }}",
) }}

{% set staged_events = ref('persuadable', 'stg_uplift__events') -%}
{% set inputs = ref('persuadable', 'int_uplift__inputs') -%}
{% set settings = ref('persuadable', 'stg_uplift__settings') -%}
{% set unchanged_parts = uplift_read_values(
    this, 'input_part', uplift_is_part_unchanged(inputs, settings)
) if is_incremental() else [] -%}

-- One row per part of the input, kind of event, day on which it occurred and day on which it became
-- known, with a checksum of those events. A part that has not changed is not read again. It waits
-- for the arms, so that a wrong setting stops the build before the log is scanned.
-- depends_on: {{ ref('persuadable', 'int_uplift__arms') }}
with events as (
    select
        *,
        greatest(occurred_at, loaded_at) as known_at,
        {{ uplift_to_day(uplift_to_micros('occurred_at')) }} as day,
        {{ uplift_to_day(uplift_to_micros('greatest(occurred_at, loaded_at)')) }} as known_day,
        reject_reason is null and raw_customer_id is not null as is_identified,
        reject_reason is null and coalesce(raw_customer_id, anonymous_id) is not null as is_usable
    from {{ staged_events }}
    {% if unchanged_parts -%}
        where input_part is null or input_part not in ({{ uplift_join_literals(unchanged_parts) }})
    {%- endif %}
),

days as (
    select
        cast(input_part as string) as input_part,
        event_name,
        device,
        channel,
        is_usable,
        day,
        known_day,
        count(*) as row_count,
        count(reject_reason) as reject_count,
        count(unreadable_feature) as unreadable_feature_count,
        min(unreadable_feature) as unreadable_feature,
        count(case when is_identified then 1 end) as identified_count,
        count(case when loaded_at > occurred_at + interval 3 day then 1 end) as late_count,
        min(occurred_at) as first_at,
        max(occurred_at) as last_at,
        min(case when is_identified then known_at end) as first_identified_at,
        min(case when not is_usable and known_at > {{ uplift_utc_now() }} then known_at end)
            as first_future_at,
        {{ uplift_sum_hashes([
            'raw_customer_id', 'anonymous_id', 'occurred_at', 'known_at', 'event_id', 'order_id',
            'product_id', 'revenue',
        ] + uplift_list_columns(staged_events, 'own_.*')) }} as row_checksum
    from events
    group by input_part, event_name, device, channel, is_usable, day, known_day
),

parts as (
    {{ uplift_select_part_keys(inputs, settings) }}
)

select
    days.*,
    parts.part_key,
    -- An event that is dated in the future is rejected only until then.
    min(days.first_future_at) over (partition by days.input_part) as expires_at,
    {{ uplift_hash([
        'days.row_checksum', 'days.row_count', 'days.event_name', 'days.device', 'days.channel',
        'settings.feature_fingerprint', 'inputs.erasure_count',
    ]) }} % {{ uplift_checksum_modulus() }} as checksum
from days
cross join {{ inputs }} as inputs
cross join {{ settings }} as settings
left join parts on days.input_part = parts.input_part
