models:
  - name: uplift_deciles
    description: 'One row per arm and decile of the held-out customers: predicted beside observed uplift.'
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: decile
        data_type: bigint
        description: From 1, the lowest scores. Tied scores share a decile.
      - name: customer_count
        data_type: bigint
        description: The number of customers.
      - name: predicted_uplift
        data_type: double
        description: Mean predicted uplift.
      - name: observed_uplift
        data_type: double
        description: Uplift in the held-out outcomes.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_drivers
    description: 'One row per arm and feature: how much it moves the uplift.'
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: feature
        data_type: string
        description: The feature's name.
      - name: mean_absolute_shap
        data_type: double
        description: How far the feature moves a customer's uplift, on average.
      - name: explained_share
        data_type: double
        description: Share of the model's variance that its explainer reproduces.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_leaderboard
    description: One row per model version, learner and arm, judged on held-out customers.
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: learner
        data_type: string
        description: The learner's name, or that of a column in `uplift_experiment.scores`.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: is_served
        data_type: boolean
        description: Whether this learner makes the scores.
      - name: qini
        data_type: double
        description: Area between the curve and the random line, per customer.
      - name: qini_ci_low
        data_type: double
        description: Lower end of the 95% interval of `qini`.
      - name: qini_ci_high
        data_type: double
        description: Upper end of the 95% interval of `qini`.
      - name: top_10_uplift
        data_type: double
        description: Uplift in the held-out top 10%.
      - name: top_10_uplift_ci_low
        data_type: double
        description: Lower end of the 95% interval of `top_10_uplift`.
      - name: top_10_uplift_ci_high
        data_type: double
        description: Upper end of the 95% interval of `top_10_uplift`.
      - name: top_30_uplift
        data_type: double
        description: Uplift in the held-out top 30%.
      - name: top_30_uplift_ci_low
        data_type: double
        description: Lower end of the 95% interval of `top_30_uplift`.
      - name: top_30_uplift_ci_high
        data_type: double
        description: Upper end of the 95% interval of `top_30_uplift`.
      - name: autoc
        data_type: double
        description: How far the top's uplift exceeds everyone's, averaged over every size of the top.
      - name: autoc_ci_low
        data_type: double
        description: Lower end of the 95% interval of `autoc`.
      - name: autoc_ci_high
        data_type: double
        description: Upper end of the 95% interval of `autoc`.
      - name: calibration_slope
        data_type: double
        description: Observed on predicted uplift. Below 1 is overconfident. Null for a constant model and for your own score.
      - name: calibration_slope_ci_low
        data_type: double
        description: Lower end of the 95% interval of `calibration_slope`.
      - name: calibration_slope_ci_high
        data_type: double
        description: Upper end of the 95% interval of `calibration_slope`.
      - name: qini_over_two_model
        data_type: double
        description: Qini less two_model's, on the same customers.
      - name: qini_over_two_model_ci_low
        data_type: double
        description: Lower end of the 95% interval of `qini_over_two_model`.
      - name: qini_over_two_model_ci_high
        data_type: double
        description: Upper end of the 95% interval of `qini_over_two_model`.
      - name: qini_over_propensity
        data_type: double
        description: Qini less the propensity ranking's, on the same customers.
      - name: qini_over_propensity_ci_low
        data_type: double
        description: Lower end of the 95% interval of `qini_over_propensity`.
      - name: qini_over_propensity_ci_high
        data_type: double
        description: Upper end of the 95% interval of `qini_over_propensity`.
      - name: qini_over_served
        data_type: double
        description: Qini less the served model's, on the same customers.
      - name: qini_over_served_ci_low
        data_type: double
        description: Lower end of the 95% interval of `qini_over_served`.
      - name: qini_over_served_ci_high
        data_type: double
        description: Upper end of the 95% interval of `qini_over_served`.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_models
    description: One row per stored model version of this data set.
    config: {contract: {enforced: true}}
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_models_key
          arguments: {columns: [model_version]}
    columns:
      - name: kind
        data_type: string
        description: '`uplift` or `propensity`.'
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: version_number
        data_type: bigint
        description: Its order among the data set's models of that kind.
      - name: dataset
        data_type: string
        description: The data set that the row belongs to.
      - name: format_version
        data_type: bigint
        description: The format of the stored row.
      - name: created_at
        data_type: timestamp
        description: When it was stored, in UTC.
      - name: as_of
        data_type: timestamp
        description: The as-of time, in UTC. Null without an event log or `uplift_as_of`.
      - name: data
        data_type: string
        description: 'JSON: what it learned from.'
      - name: data_fingerprint
        data_type: string
        description: A hash of those rows.
      - name: recipe
        data_type: string
        description: 'JSON: the settings that shaped it.'
      - name: libraries
        data_type: string
        description: 'JSON: library versions.'
      - name: evaluation
        data_type: string
        description: 'JSON: its held-out figures.'
      - name: campaign
        data_type: string
        description: The model's campaign. Null for the propensity model.
  - name: uplift_plain_rules
    description: One row per arm and plain rule, with its effect on held-out customers.
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: rule
        data_type: string
        description: Whom the rule covers.
      - name: customer_share
        data_type: double
        description: Share of customers.
      - name: effect
        data_type: double
        description: Uplift among the held-out customers that the rule covers.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_propensity_quality
    description: 'One row: the propensity model on later weeks, beside a recency-frequency baseline.'
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: test_count
        data_type: bigint
        description: Customer-weeks in the test weeks.
      - name: auc
        data_type: double
        description: Area under the ROC curve.
      - name: brier
        data_type: double
        description: Mean squared error of the propensity.
      - name: top_decile_lift
        data_type: double
        description: The top tenth's buying rate over everyone's.
      - name: mean_predicted
        data_type: double
        description: Mean prediction.
      - name: mean_observed
        data_type: double
        description: Share who ordered within the outcome window. Null while it is open.
      - name: baseline_auc
        data_type: double
        description: '`auc` of a logistic model of recency and frequency, on the same rows.'
      - name: baseline_brier
        data_type: double
        description: '`brier` of a logistic model of recency and frequency, on the same rows.'
      - name: baseline_top_decile_lift
        data_type: double
        description: '`top_decile_lift` of a logistic model of recency and frequency, on the same rows.'
  - name: uplift_propensity_reliability
    description: 'One row per decile of propensity on later weeks: predicted beside observed.'
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: decile
        data_type: bigint
        description: From 1, the lowest scores. Tied scores share a decile.
      - name: customer_count
        data_type: bigint
        description: The number of customers.
      - name: mean_predicted
        data_type: double
        description: Mean prediction.
      - name: mean_observed
        data_type: double
        description: Share who ordered within the outcome window. Null while it is open.
  - name: uplift_qini
    description: One row per ranking, arm and share of the held-out customers contacted.
    config: {contract: {enforced: true}}
    columns:
      - name: model_version
        data_type: string
        description: The stored model that produced the row.
      - name: ranking
        data_type: string
        description: '`uplift`, `propensity`, `random`, or a column in `uplift_experiment.scores`.'
      - name: arm
        data_type: string
        description: The treated arm.
      - name: share_contacted
        data_type: double
        description: Share of the held-out customers, from the top.
      - name: customer_count
        data_type: double
        description: The number of customers.
      - name: incremental_outcome
        data_type: double
        description: What contacting all of them would add.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: classic_qini
        data_type: double
        description: The same on the treated arm's scale, as the classic Qini curve has it.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
