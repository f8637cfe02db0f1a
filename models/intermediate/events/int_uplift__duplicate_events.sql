{{ config(enabled=uplift_has_events()) }}

{% set stored_events = ref('persuadable', 'int_uplift__stored_events') -%}
{% set cutoff = uplift_read_cutoff(ref('persuadable', 'int_uplift__event_cutoff')) -%}
{% set custom_columns = uplift_list_columns(stored_events, 'own_.*') -%}

-- One row per copy of an event whose event_id repeats. The copy that was known first counts, so no
-- later one can change a past feature.
with duplicate_keys as (
    select distinct event_key from {{ ref('persuadable', 'int_uplift__duplicate_keys') }}
    where event_key is not null
),

copies as (
    select
        stored.*,
        event_types.kind_id
    from {{ stored_events }} as stored
    inner join duplicate_keys on stored.event_key = duplicate_keys.event_key
    inner join {{ ref('persuadable', 'int_uplift__event_types') }} as event_types
        on stored.kind_key = event_types.kind_key
    where stored.event_type >= 0
),

identified as (
    {{ uplift_identify_events(
        'copies',
        ref('persuadable', 'int_uplift__identity_links'),
        cutoff.identity_mode,
        uplift_list_columns(stored_events, '.*') + ['kind_id'],
    ) }}
)

select
    *,
    row_number() over (
        partition by event_id
        order by
            known_us nulls last, occurred_us + load_delay_us, occurred_us,
            raw_customer_id nulls last, anonymous_id nulls last, kind_id, revenue nulls last,
            product_key nulls last,
            {% for column in custom_columns %}{{ column }} nulls last, {% endfor -%}
            order_id nulls last
    ) = 1 as is_first
from identified
