models:
  - name: uplift_score_drift
    description: One row per period and score.
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_score_drift_key
          arguments: {columns: [period, score, "coalesce(campaign, '')"]}
    columns:
      - name: period
        data_type: string
        description: The snapshot's local date, or `current` where there are no dates.
      - name: score
        data_type: string
        description: '`propensity`, or `uplift:` and the arm.'
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: customer_count
        data_type: bigint
        description: The number of customers.
      - name: is_latest
        data_type: boolean
        description: Whether this is the period that the gate judges.
      - name: share_above_cutoff
        data_type: double
        description: Share of active customers above the frozen top-10% cut-off.
      - name: band_low
        data_type: double
        description: Below this share, score_drift warns.
      - name: band_high
        data_type: double
        description: Above this share, score_drift warns.
      - name: mean_predicted
        data_type: double
        description: Mean prediction.
      - name: mean_observed
        data_type: double
        description: Share who ordered within the outcome window. Null while it is open.
      - name: auc
        data_type: double
        description: Area under the ROC curve.
      - name: top_decile_lift
        data_type: double
        description: The top tenth's buying rate over everyone's.
      - name: campaign
        data_type: string
        description: The model's campaign. Null for the propensity model.
