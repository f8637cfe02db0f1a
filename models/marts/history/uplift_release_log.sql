{{ config(materialized='uplift_view') }}

-- One row per campaign's release of this data set that passed the gate.
select
    *,
    row_number() over (partition by campaign order by release_number desc, created_at desc) = 1
        as is_live
from {{ source('uplift_state', 'releases') }}
where campaign <> 'propensity' and dataset = (
    select inputs.dataset from {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
)
