models:
  - name: int_uplift__gate
    description: One row per check and subject. It exports the diagnostics, and has every blocking test.
    # The blocking tests of covariate_balance and feature_drift are in tests/.
    data_tests:
      - persuadable.uplift_check_passes:
          name: input_quality
          arguments: {check_name: input_quality}
      - persuadable.uplift_check_passes:
          name: sample_ratio
          arguments: {check_name: sample_ratio}
      - persuadable.uplift_check_passes:
          name: multiple_arms
          arguments: {check_name: multiple_arms}
      - persuadable.uplift_check_passes:
          name: covariate_balance_warning
          arguments: {check_name: covariate_balance, is_blocking: false}
      - persuadable.uplift_check_passes:
          name: outcome_leak
          arguments: {check_name: outcome_leak}
      - persuadable.uplift_check_passes:
          name: model_quality
          arguments: {check_name: model_quality}
      - persuadable.uplift_check_passes:
          name: event_types
          arguments: {check_name: event_types}
      - persuadable.uplift_check_passes:
          name: identity_stitching
          arguments: {check_name: identity_stitching}
      - persuadable.uplift_check_passes:
          name: id_match
          arguments: {check_name: id_match}
      - persuadable.uplift_check_passes:
          name: shared_control
          arguments: {check_name: shared_control}
      - persuadable.uplift_check_passes:
          name: event_volume
          arguments: {check_name: event_volume}
      - persuadable.uplift_check_passes:
          name: feature_drift_warning
          arguments: {check_name: feature_drift, is_blocking: false}
      - persuadable.uplift_check_passes:
          name: score_drift
          arguments: {check_name: score_drift}
      - persuadable.uplift_check_passes:
          name: calibration_drift
          arguments: {check_name: calibration_drift}
      - persuadable.uplift_check_passes:
          name: ledger_shortfall
          arguments: {check_name: ledger_shortfall}
      - persuadable.uplift_check_passes:
          name: campaign_match
          arguments: {check_name: campaign_match}
      - persuadable.uplift_check_passes:
          name: global_holdout
          arguments: {check_name: global_holdout}
      - persuadable.uplift_check_passes:
          name: contact_list
          arguments: {check_name: contact_list}
      - persuadable.uplift_check_passes:
          name: release_integrity
          arguments: {check_name: release_integrity}
      - persuadable.uplift_check_passes:
          name: suppression_integrity
          arguments: {check_name: suppression_integrity}
  - name: int_uplift__inputs
    description: 'One row: what each input holds. It loads the sources uplift_inputs, and retracts opt-outs.'
  - name: uplift_erasure
    description: One row per table or file that lost rows. It prepares the state, and applies uplift_erase.
  - name: uplift_published
    description: One row per file of the release. It exports the gated tables, and records the release.
  - name: uplift_sendings
    description: One row per list that was confirmed as sent, in any data set. It records uplift_sent.
