models:
  - name: int_uplift__arm_totals
    description: One row per experiment and planned arm, and one per experiment, arm and hour of assignment.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__arm_totals_key
          arguments: {columns: [grain, experiment_id, arm, "coalesce(assigned_hour, 0)"]}
  - name: int_uplift__bin_aggregates
    description: 'One row per experiment, arm, feature and bin: the sums for the balance tests, and those of the primary metric for the subgroups.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__bin_aggregates_key
          arguments: {columns: [experiment_id, arm, feature, bin]}
  - name: int_uplift__metric_aggregates
    description: One row per experiment, arm, metric and either a bootstrap bucket, split at the plan's end, or an hour of assignment.
