models:
  - name: uplift_acceptance_log
    description: One row per failure that was accepted into a release of this data set.
  - name: uplift_contact_log
    description: One row per sent release and eligible customer, contacted or not.
    config: {contract: {enforced: true}}
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_contact_log_key
          arguments: {columns: [experiment_id, customer_id]}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: arm
        data_type: string
        description: The arm received, or `control`.
      - name: assigned_at
        data_type: timestamp
        description: When the list went out, in UTC.
      - name: probability
        data_type: double
        description: The probability that the customer had of the arm received.
      - name: target_arm
        data_type: string
        description: The arm that the allocation chose before the random draws, if any.
      - name: contact_cost
        data_type: double
        description: Cost of this contact.
      - name: coupon_cost
        data_type: double
        description: Cost for each unit of the outcome.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_release_log
    description: One row per release of this data set that passed the gate.
