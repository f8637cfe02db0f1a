sources:
  - name: uplift_inputs
    description: The inputs under the package's column names and types. int_uplift__inputs loads them.
    schema: "{{ target.schema }}"
    tables:
      - name: experiment
        identifier: uplift_loaded_experiment
        description: One row per row of uplift_experiment.
      - name: events
        identifier: uplift_loaded_events
        description: One row per row of uplift_events.
      - name: customers
        identifier: uplift_loaded_customers
        description: One row per row of uplift_customers.
      - name: suppressions
        identifier: uplift_loaded_suppressions
        description: One row per row of uplift_suppressions.
      - name: holdout
        identifier: uplift_loaded_holdout
        description: One row per row of uplift_holdout, if that is an input.
      - name: demo_truth
        identifier: uplift_demo_truth
        description: One row per demo customer, with the hidden type. No model reads it.

  - name: uplift_state
    description: What cannot be recomputed. Only the models in operations/ write it.
    schema: "{{ target.schema }}"
    tables:
      - name: identities
        identifier: uplift_state_identities
        description: One row per state that was merged into this one, with its erasure key.
      - name: erasures
        identifier: uplift_state_erasures
        description: One row per erased id, as a keyed hash.
      - name: output_directories
        identifier: uplift_state_output_directories
        description: One row per output directory that this state has written to.
      - name: models
        identifier: uplift_state_models
        description: One row per trained model version.
      - name: calibrators
        identifier: uplift_state_calibrators
        description: One row per published refit of a propensity model's calibrator.
      - name: acceptances
        identifier: uplift_state_acceptances
        description: One row per release and failure that was accepted into it.
      - name: lists
        identifier: uplift_state_lists
        description: One row per list that passed the checks.
      - name: releases
        identifier: uplift_state_releases
        description: One row per release whose files all went out.
      - name: contacts
        identifier: uplift_state_contacts
        description: One row per list and eligible customer.
      - name: sendings
        identifier: uplift_state_sendings
        description: One row per confirmation that a list was sent.
      - name: opt_outs
        identifier: uplift_state_opt_outs
        description: One row per opt-out at the last release.
      - name: input_sizes
        identifier: uplift_state_input_sizes
        description: One row per data set and input, with its row count at the last release.
