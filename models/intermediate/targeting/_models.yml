models:
  - name: int_uplift__first_experiment_assignments
    description: One row per customer in the first experiment, drawn and split at random.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__first_experiment_assignments_key
          arguments: {columns: [customer_id]}
  - name: int_uplift__send_aggregates
    description: One row per sent list and treated arm with its cost, and one per list, measure and side of the comparison with its weighted sums.
  - name: int_uplift__holdout_aggregates
    description: One row per month, measure, side and hash bucket of the comparison with the global holdout.
