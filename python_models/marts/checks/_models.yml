models:
  - name: int_uplift__monitoring_checks
    description: One row per result of model_quality, event_volume, score and calibration drift, and the ledger.
  - name: int_uplift__randomisation_checks
    description: One row per experiment and result of sample_ratio, covariate_balance and outcome_leak.
