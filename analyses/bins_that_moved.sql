-- Which values of which features have moved most since training?
select
    feature,
    label,
    model_version,
    reference_share,
    share
from {{ ref('persuadable', 'uplift_bin_counts') }}
where is_latest and is_modelled
order by abs(share - reference_share) desc
limit 20
