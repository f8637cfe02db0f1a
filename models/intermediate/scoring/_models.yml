models:
  - name: int_uplift__candidate_scores
    description: 'One row per customer and treated arm: the scores that are published if the gate opens, and what a contact would cost and earn.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__candidate_scores_key
          arguments: {columns: [campaign, customer_id, arm]}
  - name: int_uplift__score_histogram
    description: One row per week and narrow band of the raw propensity score, and one per period and score with the share of customers above the cut-off frozen with the model.
  - name: int_uplift__snapshot_bin_counts
    description: One row per week, feature and cut point, among active customers.
