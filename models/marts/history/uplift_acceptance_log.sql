{{ config(materialized='uplift_view') }}

-- One row per failure that was accepted into a release of this data set.
select * from {{ source('uplift_state', 'acceptances') }}
where dataset = (
    select inputs.dataset from {{ ref('persuadable', 'int_uplift__inputs') }} as inputs
)
