unit_tests:
  - name: experiment_rejects_an_outcome_that_it_would_have_to_guess
    model: stg_uplift__experiment
    given:
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{experiment_has_converted: true, experiment_has_revenue: true}]
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{as_of: null}]
      - input: source('uplift_inputs', 'experiment')
        rows:
          - {input_row: 1, arm_label: email, raw_converted: 1, raw_revenue: 5}
          - {input_row: 2, arm_label: email, raw_converted: 2}
          - {input_row: 3, raw_converted: 0}
          - {input_row: 4, arm_label: email}
          - {input_row: 5, arm_label: email, raw_converted: 1}
          - {input_row: 6, arm_label: email, raw_converted: 0}
          - {input_row: 7, unreadable: the row has 5 values}
    expect:
      rows:
        - {input_row: 1, reject_reason: null}
        - {input_row: 2, reject_reason: "converted is 2.0, which is neither 0 nor 1"}
        - {input_row: 3, reject_reason: arm is empty}
        - {input_row: 4, reject_reason: "converted is empty; if that means no, map it with coalesce"}
        - input_row: 5
          reject_reason: revenue is empty for a customer who converted; if that means 0, use coalesce
        - {input_row: 6, reject_reason: null}
        - {input_row: 7, reject_reason: the row has 5 values}

  - name: experiment_requires_each_mapped_column_and_ends_at_the_as_of_time
    model: stg_uplift__experiment
    given:
      - input: ref('persuadable', 'int_uplift__inputs')
        rows:
          - experiment_has_customer_id: true
            experiment_has_experiment_id: true
            experiment_has_assigned_at: true
            experiment_has_probability: true
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{as_of: "2025-02-01"}]
      - input: source('uplift_inputs', 'experiment')
        format: csv
        rows: |
          input_row,arm_label,raw_customer_id,raw_experiment_id,assigned_at,raw_probability
          1,email,a,x,2025-01-31 23:59:59,0.5
          2,email,,x,2025-01-01,0.5
          3,email,a,,2025-01-01,0.5
          4,email,a,x,,0.5
          5,email,a,x,1970-01-01,0.5
          6,email,a,x,2025-01-01,1
          7,email,a,x,2025-02-01,0.5
    expect:
      rows:
        - {input_row: 1, reject_reason: null}
        - {input_row: 2, reject_reason: customer_id is empty}
        - {input_row: 3, reject_reason: experiment_id is empty}
        - {input_row: 4, reject_reason: assigned_at is empty}
        - input_row: 5
          reject_reason: assigned_at is 1970-01-01 00:00:00, before 1980 or in the future
        - {input_row: 6, reject_reason: probability is not strictly between 0 and 1}

  - name: events_reject_impossible_times_but_not_anonymous_rows
    model: stg_uplift__events
    given:
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: []
      - input: source('uplift_inputs', 'events')
        format: csv
        rows: |
          input_row,raw_customer_id,occurred_at,loaded_at
          1,a,2025-01-01,
          2,,,
          3,a,,
          4,a,2999-01-01,
          5,a,2025-01-01,1970-01-01
    expect:
      rows:
        - {input_row: 1, reject_reason: null}
        - {input_row: 2, reject_reason: null}
        - {input_row: 3, reject_reason: occurred_at is empty}
        - input_row: 4
          reject_reason: occurred_at is 2999-01-01 00:00:00, before 1980 or in the future
        - input_row: 5
          reject_reason: loaded_at is 1970-01-01 00:00:00, before 1980 or in the future

  - name: customers_consent_only_when_contactable_is_1
    model: stg_uplift__customers
    given:
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{customers_has_contactable: true}]
      - input: source('uplift_inputs', 'customers')
        rows:
          - {raw_customer_id: a, contactable: 1}
          - {raw_customer_id: b, contactable: 0}
          - {raw_customer_id: c}
          - {raw_customer_id: d, contactable: 2}
    expect:
      rows:
        - {customer_id: a, has_consented: true, reject_reason: null}
        - {customer_id: b, has_consented: false, reject_reason: null}
        - {customer_id: c, has_consented: false, reject_reason: null}
        - customer_id: d
          has_consented: false
          reject_reason: contactable is 2.0, which is neither 0 nor 1
