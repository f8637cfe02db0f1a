models:
  - name: int_uplift__calibrators
    description: One row per calibrator of the propensity model, with the time from which it applies.
  - name: int_uplift__propensity_model
    description: 'One row: the propensity model that this build scores with, or why there is none.'
  - name: int_uplift__propensity_predictions
    description: One row per customer and time, with the raw score.
    config:
      pre_hook:
        transaction: false
        sql: >-
          {{ persuadable.uplift_delete_stale_rows(
              'cache_key',
              persuadable.uplift_select_cache_keys(
                  ref('persuadable', 'int_uplift__snapshot_dates'),
                  ref('persuadable', 'int_uplift__feature_spine'),
              ),
              'model_version not in (select coalesce(model_version, reason) from '
              ~ ref('persuadable', 'int_uplift__propensity_model') ~ ')'
          ) }}
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__propensity_predictions_key
          arguments: {columns: [customer_id, as_of]}
  - name: int_uplift__reference_bins
    description: One row per model, feature and bin, as frozen when the model was trained.
  - name: int_uplift__uplift_model
    description: 'One row: the uplift model that this build scores with and its evaluation, or why there is none.'
  - name: int_uplift__uplift_predictions
    description: One row per customer and treated arm, scored in batches.
