models:
  - name: int_uplift__arms
    description: One row per experiment and planned arm.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__arms_key
          arguments: {columns: [experiment_id, arm]}
