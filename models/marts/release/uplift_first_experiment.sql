{% set releases = ref('persuadable', 'int_uplift__candidate_release') -%}

-- One row per customer to contact in a shop's first experiment. The control group is in the log.
-- depends_on: {{ ref('persuadable', 'int_uplift__gate') }}
with released as (
    select
        assignments.customer_id,
        assignments.arm,
        release.release_id,
        release.as_of,
        release.dataset,
        release.campaign
    from {{ ref('persuadable', 'int_uplift__first_experiment_assignments') }} as assignments
    inner join {{ releases }} as release
        on assignments.campaign = release.campaign and release.is_released
    where assignments.arm <> 'control'
)

select * from released
{{ uplift_keep_held_back_rows(releases) }}
order by customer_id
