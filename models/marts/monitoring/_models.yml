models:
  - name: uplift_bin_counts
    description: One row per model, period, feature and bin.
    config: {contract: {enforced: true}}
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_bin_counts_key
          arguments: {columns: [model_version, period, feature, bin]}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: period
        data_type: string
        description: The snapshot's local date, or `current` where there are no dates.
      - name: is_latest
        data_type: boolean
        description: Whether this is the period that the gate judges.
      - name: feature
        data_type: string
        description: The feature's name.
      - name: is_modelled
        data_type: boolean
        description: Whether the model uses the feature.
      - name: bin
        data_type: bigint
        description: The bin's position. 0 holds missing values, and -1 rare or new categories.
      - name: label
        data_type: string
        description: The values that the bin holds.
      - name: reference_count
        data_type: bigint
        description: Training customers in the bin.
      - name: customer_count
        data_type: bigint
        description: The number of customers.
      - name: reference_share
        data_type: double
        description: Their share.
      - name: share
        data_type: double
        description: The share of this period's customers in the bin.
      - name: noise_chi_square
        data_type: double
        description: The chi-square that chance alone can reach.
      - name: campaign
        data_type: string
        description: The model's campaign. Null for the propensity model.
  - name: uplift_feature_drift
    description: 'One row per period and feature: the population stability index against the bins frozen with the model.'
    config: {contract: {enforced: true}}
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_feature_drift_key
          arguments: {columns: [period, feature]}
    columns:
      - name: period
        data_type: string
        description: The snapshot's local date, or `current` where there are no dates.
      - name: feature
        data_type: string
        description: The feature's name.
      - name: psi
        data_type: double
        description: Population stability index against the training bins.
      - name: status
        data_type: string
        description: '`pass`, `warn`, `fail`, or `monitored` for a feature that no model uses.'
      - name: fail_at
        data_type: double
        description: The PSI that fails, raised where there are few customers.
      - name: is_latest
        data_type: boolean
        description: Whether this is the period that the gate judges.
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: warn_at
        data_type: double
        description: The PSI above which the feature warns.
      - name: campaign
        data_type: string
        description: The model's campaign. Null for the propensity model.
