models:
  - name: int_uplift__arm_labels
    description: One row per experiment and spelling of an arm.
  - name: int_uplift__assignments
    description: One row per row of an experiment or of a sent list.
  - name: int_uplift__contact_weights
    description: One row per sent list, treated arm and customer who measures it.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__contact_weights_key
          arguments: {columns: [experiment_id, compared_arm, customer_id]}
  - name: int_uplift__experiments
    description: 'One row per experiment: its size, how far it is toward its planned end, and whether the model learns from it.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__experiments_key
          arguments: {columns: [experiment_id]}
  - name: int_uplift__logged_outcomes
    description: One row per assignment whose outcome window overlaps the log, with its orders so far.
  - name: int_uplift__outcomes
    description: One row per experiment and customer, with outcomes.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__outcomes_key
          arguments: {columns: [experiment_id, customer_id]}
