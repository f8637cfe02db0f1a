models:
  - name: uplift_balance
    description: 'One row per experiment and feature: how far the arms differ before treatment.'
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_balance_key
          arguments: {columns: [experiment_id, feature]}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: feature
        data_type: string
        description: The feature's name.
      - name: p_value
        data_type: double
        description: Corrected for the number of features.
      - name: distance
        data_type: double
        description: Size of the largest difference from control. Above 0.05 can fail.
      - name: standardised_difference
        data_type: double
        description: Largest gap to control's mean, in standard deviations.
      - name: leaking_bin
        data_type: string
        description: The bin that comes nearest to giving the outcome away.
      - name: leak_size
        data_type: double
        description: Customers expected to differ in that bin, where none did.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_effect_over_time
    description: One row per experiment, treated arm, metric and day of assignment.
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: metric
        data_type: string
        description: '`converted`, `revenue`, or a name from `metrics`.'
      - name: assigned_on
        data_type: date
        description: Customers assigned up to this local day are included.
      - name: treated_count
        data_type: bigint
        description: Customers analysed in the treated arm.
      - name: control_count
        data_type: bigint
        description: Customers analysed in the control arm.
      - name: effect
        data_type: double
        description: Treated mean less control mean.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: always_valid_ci_low
        data_type: double
        description: Lower end of the 95% interval of the effect, valid at every look.
      - name: always_valid_ci_high
        data_type: double
        description: Upper end of the 95% interval of the effect, valid at every look.
      - name: day_effect
        data_type: double
        description: The effect among that day's customers alone.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_experiment_results
    description: One row per experiment, treated arm and metric.
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_experiment_results_key
          arguments: {columns: [experiment_id, arm, metric]}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: metric
        data_type: string
        description: '`converted`, `revenue`, or a name from `metrics`.'
      - name: treated_count
        data_type: bigint
        description: Customers analysed in the treated arm.
      - name: control_count
        data_type: bigint
        description: Customers analysed in the control arm.
      - name: treated_mean
        data_type: double
        description: The metric's mean in the treated arm.
      - name: control_mean
        data_type: double
        description: The metric's mean in the control arm.
      - name: effect
        data_type: double
        description: Treated mean less control mean.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: p_value
        data_type: double
        description: Two-sided and uncorrected.
      - name: verdict
        data_type: string
        description: '`better`, `worse`, `inconclusive`, `running` or `invalid`. Safe to read daily.'
      - name: summary
        data_type: string
        description: The verdict as a sentence, with any cautions.
      - name: covariate
        data_type: string
        description: The feature that CUPED adjusts for.
      - name: is_primary
        data_type: boolean
        description: Whether this is the primary metric.
      - name: is_rate
        data_type: boolean
        description: Whether the metric is a yes or no.
      - name: verdict_alpha
        data_type: double
        description: The verdict's level, after correcting for arms and metrics.
      - name: detectable_effect
        data_type: double
        description: The effect that the verdict would now find with 80% power.
      - name: days_left
        data_type: double
        description: Estimated days until a planned test ends.
      - name: relative_effect
        data_type: double
        description: The effect as a share of the control mean.
      - name: relative_ci_low
        data_type: double
        description: Lower end of the 95% interval of `relative_effect`.
      - name: relative_ci_high
        data_type: double
        description: Upper end of the 95% interval of `relative_effect`.
      - name: bootstrap_ci_low
        data_type: double
        description: Lower end of the 95% interval of the effect, by bootstrap.
      - name: bootstrap_ci_high
        data_type: double
        description: Upper end of the 95% interval of the effect, by bootstrap.
      - name: always_valid_ci_low
        data_type: double
        description: Lower end of the 95% interval of the effect, valid at every look.
      - name: always_valid_ci_high
        data_type: double
        description: Upper end of the 95% interval of the effect, valid at every look.
      - name: cuped_effect
        data_type: double
        description: The effect, adjusted for the covariate.
      - name: cuped_ci_low
        data_type: double
        description: Lower end of the 95% interval of `cuped_effect`.
      - name: cuped_ci_high
        data_type: double
        description: Upper end of the 95% interval of `cuped_effect`.
      - name: cuped_p_value
        data_type: double
        description: The p-value of `cuped_effect`.
      - name: cap
        data_type: double
        description: The limit on each value in the capped figures.
      - name: capped_effect
        data_type: double
        description: The effect with values limited to `cap`.
      - name: capped_ci_low
        data_type: double
        description: Lower end of the 95% interval of `capped_effect`.
      - name: capped_ci_high
        data_type: double
        description: Upper end of the 95% interval of `capped_effect`.
      - name: capped_p_value
        data_type: double
        description: The p-value of `capped_effect`.
      - name: revenue_per_dollar
        data_type: double
        description: Incremental revenue for each unit of money spent.
      - name: revenue_per_dollar_ci_low
        data_type: double
        description: Lower end of the 95% interval of `revenue_per_dollar`.
      - name: revenue_per_dollar_ci_high
        data_type: double
        description: Upper end of the 95% interval of `revenue_per_dollar`.
      - name: verdict_ci_low
        data_type: double
        description: Lower end of the interval that decided `verdict`. Null if an exact test or a failed check did.
      - name: verdict_ci_high
        data_type: double
        description: Upper end of the interval that decided `verdict`.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_sample_size
    description: 'One row if uplift_power is set: the customers that such a test needs.'
  - name: uplift_subgroups
    description: One row per experiment, treated arm, feature and bin, for the primary metric.
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: arm
        data_type: string
        description: The treated arm.
      - name: metric
        data_type: string
        description: '`converted`, `revenue`, or a name from `metrics`.'
      - name: feature
        data_type: string
        description: The feature's name.
      - name: bin
        data_type: bigint
        description: The bin's position. 0 holds missing values, and -1 rare or new categories.
      - name: subgroup
        data_type: string
        description: The values that the bin holds.
      - name: treated_count
        data_type: bigint
        description: Customers analysed in the treated arm.
      - name: control_count
        data_type: bigint
        description: Customers analysed in the control arm.
      - name: effect
        data_type: double
        description: Treated mean less control mean.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: corrected_ci_low
        data_type: double
        description: Lower end of the 95% interval of the effect, corrected for every subgroup and look.
      - name: corrected_ci_high
        data_type: double
        description: Upper end of the 95% interval of the effect, corrected for every subgroup and look.
      - name: has_effect
        data_type: boolean
        description: Whether the corrected interval excludes zero.
      - name: differs_from_rest
        data_type: boolean
        description: Whether the effect differs from everyone else's, after correction.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
