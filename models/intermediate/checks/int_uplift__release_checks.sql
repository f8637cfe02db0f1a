{% set candidate_scores = ref('persuadable', 'int_uplift__candidate_scores') -%}

-- One row per scored table and scope, shrunken input and rewound as-of time, for release_integrity.
-- Those of the first kind have a checksum, and describe the scope's scores.
with status as (
    select * from {{ ref('persuadable', 'int_uplift__build_status') }}
),

build as (
    select distinct
        dataset,
        as_of
    from status
),

input_checks as (
    select * from {{ ref('persuadable', 'int_uplift__input_checks') }}
),

threshold as (
    select * from {{ ref('persuadable', 'int_uplift__check_thresholds') }}
    where check_name = 'release_integrity'
),

live_sizes as (
    {{ uplift_select_snapshot(source('uplift_state', 'input_sizes')) }}
),

releases as (
    select
        stored.*,
        row_number() over (
            partition by stored.campaign order by stored.release_number desc, stored.created_at desc
        ) = 1 as is_live,
        row_number() over (order by stored.created_at desc) = 1 as is_latest
    from {{ source('uplift_state', 'releases') }} as stored
    inner join build on stored.dataset = build.dataset
),

scores as (
    select
        campaign,
        count(*) as row_count,
        count(case
            when not coalesce(abs(treated_outcome - control_outcome - uplift) <= 1e-6, false) then 1
            when abs(treated_outcome) >= 1e30 then 1
        end) as invalid_count,
        {{ uplift_checksum('hash_key', 'uplift') }} as checksum
    from {{ candidate_scores }}
    group by campaign
),

duplicate_scores as (
    select campaign_number from {{ candidate_scores }}
    group by campaign_number, customer_id, arm_number
    having count(*) > 1
),

candidates as (
    {{ uplift_select_propensities(
        ref('persuadable', 'int_uplift__propensity_predictions'),
        ref('persuadable', 'int_uplift__calibrators'),
    ) }}
),

propensity as (
    select
        count(*) as row_count,
        count(case when propensity between 0 and 1 then 1 end) as valid_count,
        max(model_version) as model_version,
        {{ uplift_checksum(uplift_hash_key("''", 'customer_id'), 'propensity') }} as checksum
    from candidates
),

expected_propensity as (
    select count(*) as customer_count
    from {{ ref('persuadable', 'int_uplift__feature_spine') }} as spine
    inner join {{ ref('persuadable', 'int_uplift__propensity_model') }} as propensity_model
        on propensity_model.model_version is not null
    where spine.is_scored
),

scopes as (
    select
        status.campaign as scope,
        'uplift_scores' as subject,
        uplift_models.model_version,
        coalesce(scores.row_count, 0) as row_count,
        coalesce(scores.invalid_count, 0) + (
            select count(*) from duplicate_scores
            where duplicate_scores.campaign_number = status.campaign_number
        ) as invalid_count,
        coalesce(scores.checksum, 0) as checksum,
        -- An audience may shrink by design, and a list may be turned off.
        status.has_list and not status.has_audience as must_keep_size
    from status
    left join scores on status.campaign = scores.campaign
    left join {{ ref('persuadable', 'int_uplift__uplift_model') }} as uplift_models
        on status.campaign = uplift_models.campaign
    union all
    select
        'propensity' as scope,
        'uplift_propensity' as subject,
        propensity.model_version,
        propensity.row_count,
        greatest(expected_propensity.customer_count, propensity.row_count)
        - propensity.valid_count as invalid_count,
        coalesce(propensity.checksum, 0) as checksum,
        true as must_keep_size
    from propensity
    cross join expected_propensity
),

table_sizes as (
    select
        scopes.*,
        live.release_id as live_release_id,
        case when scopes.scope = 'propensity' then live.propensity_count else live.score_count end
            as live_count
    from scopes
    left join releases as live on scopes.scope = live.campaign and live.is_live
),

shares as (
    select
        *,
        coalesce(case when must_keep_size then row_count / nullif(live_count, 0) end, 1)
            as retained_share
    from table_sizes
),

-- Empty when uplift_as_of asks for an earlier time than the latest release's.
forward_build as (
    select
        build.*,
        latest.as_of as live_as_of
    from build
    cross join {{ ref('persuadable', 'stg_uplift__settings') }} as settings
    left join releases as latest on latest.is_latest
    where settings.as_of is null or settings.as_of >= latest.as_of
),

-- suppression_integrity judges the suppressions.
input_failures as (
    select
        concat('uplift_', input_checks.subject) as subject,
        input_checks.row_count / live_sizes.row_count as value,
        5e-1 as threshold,
        concat(
            'uplift_', input_checks.subject, ' has ',
            {{ uplift_format_count('input_checks.row_count') }}, ' rows, and had ',
            {{ uplift_format_count('live_sizes.row_count') }}, ' at the last release.'
        ) as finding
    from input_checks
    inner join live_sizes on input_checks.subject = live_sizes.input_name
    inner join forward_build on live_sizes.dataset = forward_build.dataset
    where
        input_checks.subject <> 'suppressions' and 2 * input_checks.row_count < live_sizes.row_count
    union all
    select
        'as_of' as subject,
        null as value,
        null as threshold,
        concat(
            'The as-of time went back from ', live_as_of, ' to ', as_of,
            ' UTC. To build for an earlier time, set uplift_as_of.'
        ) as finding
    from forward_build
    where as_of < live_as_of
)

select
    threshold.check_name,
    shares.scope,
    shares.subject,
    shares.retained_share as value,
    threshold.fail_at as threshold,
    case
        when shares.invalid_count > 0 then 'fail'
        when shares.retained_share < threshold.fail_at then 'fail'
        when shares.retained_share < threshold.warn_at then 'warn'
        else 'pass'
    end as status,
    concat_ws(
        ' ',
        concat(shares.subject, ' has ', {{ uplift_format_count('shares.row_count') }}, ' rows.'),
        case
            when shares.retained_share < threshold.warn_at then concat(
                'The last one had ', {{ uplift_format_count('shares.live_count') }}, '.'
            )
        end,
        case when shares.invalid_count > 0 then 'Some are missing, infinite or duplicated.' end
    ) as finding,
    build.dataset,
    build.as_of,
    shares.model_version,
    shares.row_count,
    shares.checksum,
    shares.live_release_id
from shares
cross join threshold
cross join build
union all
select
    'release_integrity' as check_name,
    'all' as scope,
    subject,
    value,
    threshold,
    'fail' as status,
    finding,
    {% for column in ['dataset', 'as_of', 'model_version', 'row_count', 'checksum'] -%}
        null as {{ column }},
    {% endfor -%}
    null as live_release_id
from input_failures
