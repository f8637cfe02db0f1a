{# An incremental model stores each row with a key, which is a hash of everything that the row
   depends on. A build deletes the rows whose key is no longer current, and computes those whose key
   is missing, so its result equals a full refresh. #}

{% macro uplift_delete_rows(condition) %}
    {% if is_incremental() %}
        {{ adapter.dispatch('uplift_delete_where', 'persuadable')(this, condition) }}
    {% endif %}
{% endmacro %}


{# `current_keys` is a query with the column `key`. #}
{% macro uplift_delete_stale_rows(key, current_keys, is_outdated='false') %}
    {% set condition -%}
        not coalesce({{ key }} in (select {{ key }} from ({{ current_keys }})), false)
        or {{ is_outdated }}
    {%- endset %}
    {{ persuadable.uplift_delete_rows(condition) }}
{% endmacro %}


{# The rows of `query` whose `key` this model does not hold. #}
{% macro uplift_select_pending(query, key) -%}
    select * from ({{ query }}) as candidates
    {%- if is_incremental() %}
    where not exists (
        select 1 from (select distinct {{ key }} from {{ this }}) as stored
        where stored.{{ key }} = candidates.{{ key }}
    )
    {%- endif %}
{%- endmacro %}


{# Small enough that the sum over a hundred million rows fits a bigint. #}
{% macro uplift_checksum_modulus() %}68719476731{% endmacro %}


{% macro uplift_sum_hashes(columns) -%}
    cast(sum({{ persuadable.uplift_hash(columns) }} % {{ persuadable.uplift_checksum_modulus() }}) as bigint)
{%- endmacro %}


{% macro uplift_select_part_keys(inputs, settings) -%}
    select
        parts.input_part,
        {{ persuadable.uplift_hash([
            'parts.input_part', 'parts.version', 'inputs.events_cast_fingerprint',
            'inputs.erasure_count', 'settings.feature_fingerprint',
        ]) }} as part_key
    from (select {{ persuadable.uplift_unnest('event_parts') }} from {{ inputs }}) as parts
    cross join {{ inputs }} as inputs
    cross join {{ settings }} as settings
{%- endmacro %}


{# A condition on `int_uplift__event_days`. #}
{% macro uplift_is_part_unchanged(inputs, settings) -%}
    coalesce(
        part_key in (
            select part_key from ({{ persuadable.uplift_select_part_keys(inputs, settings) }})
        )
        and (expires_at is null or expires_at > (select started_at from {{ settings }})),
        false
    )
{%- endmacro %}


{% macro uplift_select_day_keys(event_days) -%}
    select
        day,
        {{ persuadable.uplift_hash(['day', 'cast(sum(checksum) as bigint)']) }} as day_key
    from {{ event_days }}
    where is_usable
    group by day
{%- endmacro %}


{# Bounds `time_us` to the range of the query `days` by constants, so that a scan skips row groups. #}
{% macro uplift_limit_scan(time_us, days, first_day, last_day) -%}
    {%- set bounds = uplift_query_rows(
        'select min(' ~ first_day ~ ') as first_day, max(' ~ last_day ~ ') as last_day from ('
        ~ days ~ ') having count(*) > 0'
    ) | first | default([0, -1]) -%}
    {%- set day = uplift_micros_in('day') -%}
    {{ time_us }} >= {{ bounds[0] | int * day }} and {{ time_us }} < {{ (bounds[1] | int + 1) * day }}
{%- endmacro %}


{# The same for the input, whose other files are skipped too. A table's parts are days, and a filter
   on them would make DuckDB build its hash table on the events. #}
{% macro uplift_limit_input_scan(event_days, days) -%}
    {%- set parts = uplift_query_rows(
        'select input_part, ' ~ uplift_to_micros('min(first_at)') ~ ' as first_us, '
        ~ uplift_to_micros('max(last_at)') ~ ' as last_us from ' ~ event_days
        ~ ' where is_usable and day in (select day from (' ~ days ~ ')) group by input_part'
    ) -%}
    {%- if not parts %}{{ return('false') }}{% endif -%}
    {%- set names = parts | map(attribute='input_part') | list -%}
    occurred_at >= {{ uplift_from_micros(parts | map(attribute='first_us') | min | int) }}
    and occurred_at <= {{ uplift_from_micros(parts | map(attribute='last_us') | max | int) }}
    {%- if none not in names and not names[0].isdigit() %}
    and input_part in ({{ uplift_join_literals(names | sort) }})
    {%- endif -%}
{%- endmacro %}


{# A bucket's `link_key` is 0 if its customer had no links. #}
{% macro uplift_delete_stale_buckets(bucket_keys, links, cutoff) %}
    {% set is_stitched = persuadable.uplift_read_cutoff(cutoff).identity_mode == 'stitched' %}
    {% set is_relinked -%}
        link_key <> 0 and link_key not in (select link_key from {{ links }})
        or (case when link_key = 0 then customer_id end) in (select customer_id from {{ links }})
    {%- endset %}
    {{ persuadable.uplift_delete_stale_rows(
        'day_key', 'select * from ' ~ bucket_keys, is_relinked if is_stitched else 'false'
    ) }}
{% endmacro %}


{# One row per day, with a checksum of the events and sign-ups that became known on it. #}
{% macro uplift_select_known_changes(event_days, customers) -%}
    select
        known_day,
        cast(sum(checksum) as bigint) as checksum
    from {{ event_days }}
    where is_usable
    group by known_day
    union all
    select
        {{ uplift_to_day(uplift_to_micros('signed_up_at')) }} as known_day,
        {{ uplift_sum_hashes(['customer_id', 'signed_up_at']) }} as checksum
    from {{ customers }}
    where signed_up_at is not null and reject_reason is null
    group by all
{%- endmacro %}


{% macro uplift_select_cache_keys(snapshot_dates, feature_spine) -%}
    select cache_key from {{ snapshot_dates }}
    union all
    select distinct cache_key from {{ feature_spine }}
{%- endmacro %}
