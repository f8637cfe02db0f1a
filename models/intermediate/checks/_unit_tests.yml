unit_tests:
  - name: whole_scores_pass_release_integrity
    model: int_uplift__release_checks
    given:
      - &build_status
        input: ref('persuadable', 'int_uplift__build_status')
        rows: [{campaign: a, campaign_number: 0, dataset: shop, has_list: true, has_audience: false}]
      - &check_thresholds
        input: ref('persuadable', 'int_uplift__check_thresholds')
        rows: [{check_name: release_integrity, warn_at: 0.5, fail_at: 0.1}]
      - &propensity_model
        input: ref('persuadable', 'int_uplift__propensity_model')
        rows: [{model_version: p}]
      - &uplift_model
        input: ref('persuadable', 'int_uplift__uplift_model')
        rows: [{campaign: a, model_version: u}]
      - &input_checks
        input: ref('persuadable', 'int_uplift__input_checks')
        rows: []
      - &settings
        input: ref('persuadable', 'stg_uplift__settings')
        rows: []
      - &input_sizes
        input: source('uplift_state', 'input_sizes')
        rows: []
      - &calibrators
        input: ref('persuadable', 'int_uplift__calibrators')
        rows: [{effective_from: "2025-01-01", slope: 1, intercept: 0}]
      - &releases
        input: source('uplift_state', 'releases')
        rows: []
      - &feature_spine
        input: ref('persuadable', 'int_uplift__feature_spine')
        rows: [{customer_id: a, is_scored: true}, {customer_id: c, is_scored: false}]
      - &propensity_predictions
        input: ref('persuadable', 'int_uplift__propensity_predictions')
        rows: [{customer_id: a, raw_score: 0, is_scored: true}]
      - &candidate_scores
        input: ref('persuadable', 'int_uplift__candidate_scores')
        format: csv
        rows: |
          campaign,campaign_number,customer_id,arm_number,control_outcome,treated_outcome,uplift
          a,0,two_arms,0,0.25,0.5,0.25
          a,0,two_arms,1,0.25,0.5,0.25
    expect:
      rows:
        - {scope: a, row_count: 2, status: pass}
        - {scope: propensity, row_count: 1, status: pass}

  - name: missing_propensity_fails_release_integrity
    model: int_uplift__release_checks
    given:
      - *build_status
      - *check_thresholds
      - *propensity_model
      - *uplift_model
      - *input_checks
      - *settings
      - *input_sizes
      - *calibrators
      - *releases
      - *feature_spine
      - input: ref('persuadable', 'int_uplift__propensity_predictions')
        rows: []
      - *candidate_scores
    expect:
      rows:
        - {scope: a, status: pass}
        - {scope: propensity, status: fail}

  - name: duplicated_score_fails_release_integrity
    model: int_uplift__release_checks
    given:
      - *build_status
      - *check_thresholds
      - *propensity_model
      - *uplift_model
      - *input_checks
      - *settings
      - *input_sizes
      - *calibrators
      - *releases
      - *feature_spine
      - *propensity_predictions
      - input: ref('persuadable', 'int_uplift__candidate_scores')
        format: csv
        rows: |
          campaign,campaign_number,customer_id,arm_number,control_outcome,treated_outcome,uplift
          a,0,twice,0,0.25,0.5,0.25
          a,0,twice,0,0.25,0.5,0.25
    expect:
      rows:
        - {scope: a, status: fail}
        - {scope: propensity, status: pass}

  - name: shrunken_table_warns_or_fails_by_its_retained_share
    model: int_uplift__release_checks
    given:
      - *build_status
      - *check_thresholds
      - *propensity_model
      - *uplift_model
      - *input_checks
      - *settings
      - *input_sizes
      - *calibrators
      - input: source('uplift_state', 'releases')
        rows:
          - {dataset: shop, campaign: a, score_count: 8}
          - {dataset: shop, campaign: propensity, propensity_count: 20}
      - *feature_spine
      - *propensity_predictions
      - *candidate_scores
    expect:
      rows:
        - {subject: uplift_scores, value: 0.25, status: warn}
        - {subject: uplift_propensity, value: 0.05, status: fail}
