models:
  - name: stg_uplift__contact_log
    description: One row per sent list and eligible customer, in this data set or one that may share its ids.
  - name: stg_uplift__customers
    description: One row per row of the customers input.
  - name: stg_uplift__events
    description: One row per row of the log.
  - name: stg_uplift__experiment
    description: One row per row of the experiment.
    data_tests:
      - persuadable.uplift_has_key:
          name: stg_uplift__experiment_key
          arguments: {columns: [input_row]}
  - name: stg_uplift__vars
    description: One row.
