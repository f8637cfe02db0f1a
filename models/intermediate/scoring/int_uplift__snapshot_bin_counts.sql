{{ config(
    enabled=uplift_has_events(),
    materialized='incremental',
    incremental_strategy='append',
    pre_hook="{{ persuadable.uplift_delete_stale_rows(
        'cache_key',
        'select * from ' ~ ref('persuadable', 'int_uplift__snapshot_dates'),
        'model_versions not in (select ' ~ persuadable.uplift_hash_bin_sets() ~ ' from '
        ~ ref('persuadable', 'int_uplift__reference_bins') ~ ')'
    ) }}",
) }}

{% set bins = ref('persuadable', 'int_uplift__reference_bins') -%}

-- One row per week, feature and cut point, among active customers. Finished weeks are kept under
-- their cache_key, for as long as the models' bins are the same.
with pending_weeks as (
    {{ uplift_select_pending(
        'select * from ' ~ ref('persuadable', 'int_uplift__snapshot_dates'), 'cache_key'
    ) }}
),

versions as (
    select {{ uplift_hash_bin_sets() }} as model_versions from {{ bins }}
),

snapshots as (
    select
        features.*,
        pending_weeks.period
    from {{ ref('persuadable', 'int_uplift__event_features') }} as features
    inner join pending_weeks on features.as_of = pending_weeks.as_of
    where features.is_snapshot and features.is_active
),

counted as (
    {{ uplift_count_by_cut_point(
        'snapshots', uplift_read_rows(bins) | selectattr('source', 'eq', 'events'), 'period',
        'count(*) as customer_count'
    ) }}
)

select
    counted.*,
    pending_weeks.cache_key,
    versions.model_versions
from counted
inner join pending_weeks on counted.period = pending_weeks.period
cross join versions
