models:
  - name: uplift_contacts
    description: One row per customer to contact, of the last release that passed the gate.
    config: {contract: {enforced: true}}
    columns:
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: uplift
        data_type: double
        description: Calibrated change in the outcome that a contact causes.
      - name: expected_profit
        data_type: double
        description: Gain less cost. The gain is lowered to what held-out outcomes support, and is 0 for a customer unlike those tested.
      - name: cost
        data_type: double
        description: Expected cost of contacts and coupons.
      - name: is_exploration
        data_type: boolean
        description: Whether the customer was drawn at random.
      - name: reasons
        data_type: string
        description: The features that raise this customer's uplift most, each with its value and whether that is high or low.
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: as_of
        data_type: timestamp
        description: The as-of time, in UTC. Null without an event log or `uplift_as_of`.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
      - name: is_latest
        data_type: boolean
        description: Whether the latest build that published a list published this one. Only these rows are in `contacts.csv`.
  - name: uplift_decisions
    description: One row per scored customer, of the last release that passed the gate.
    config: {contract: {enforced: true}}
    columns:
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: decision
        data_type: string
        description: '`contact`, `hold_back` or `no_contact`.'
      - name: reason
        data_type: string
        description: Why.
      - name: arm
        data_type: string
        description: The arm to send. Null unless contacted.
      - name: probability
        data_type: double
        description: The probability that the customer had of the arm received.
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_first_experiment
    description: One row per customer to contact in a shop's first experiment.
    config: {contract: {enforced: true}}
    columns:
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: as_of
        data_type: timestamp
        description: The as-of time, in UTC. Null without an event log or `uplift_as_of`.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_propensity
    description: One row per customer, of the last release that passed the gate.
    config: {contract: {enforced: true}}
    columns:
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: propensity
        data_type: double
        description: Calibrated chance of an order within the outcome window.
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
  - name: uplift_scores
    description: One row per customer and treated arm, of the last release that passed the gate.
    config: {contract: {enforced: true}}
    columns:
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: control_outcome
        data_type: double
        description: Predicted outcome without a contact.
      - name: treated_outcome
        data_type: double
        description: Predicted outcome with this arm.
      - name: uplift
        data_type: double
        description: Calibrated change in the outcome that a contact causes.
      - name: raw_uplift
        data_type: double
        description: The score before calibration. It breaks ties.
      - name: segment
        data_type: string
        description: '`persuadable`, `sleeping_dog`, `sure_thing` or `lost_cause` where the effect is known to be small, or `uncertain`.'
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
