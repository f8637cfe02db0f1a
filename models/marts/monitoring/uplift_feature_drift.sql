-- One row per period and feature: the population stability index against the bins frozen with
-- the model. Where several models use the feature, the worst stands.
with judged as (
    {{ uplift_select_psi(
        ref('persuadable', 'uplift_bin_counts'), ref('persuadable', 'int_uplift__check_thresholds')
    ) }}
),

ranked as (
    select
        *,
        row_number() over (
            partition by period, feature
            order by status = 'fail' desc, status = 'warn' desc, psi desc, model_version asc
        ) as severity
    from judged
)

select
    period,
    feature,
    psi,
    status,
    fail_at,
    is_latest,
    model_version,
    warn_at,
    campaign
from ranked
where severity = 1
order by period, feature
