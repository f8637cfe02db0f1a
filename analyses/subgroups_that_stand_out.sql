-- In which subgroups did the campaign work differently, even allowing for the many looks?
select
    experiment_id,
    arm,
    feature,
    subgroup,
    effect,
    corrected_ci_low,
    corrected_ci_high
from {{ ref('persuadable', 'uplift_subgroups') }}
where differs_from_rest
order by abs(effect) desc
