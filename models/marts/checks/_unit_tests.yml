unit_tests:
  - name: check_without_a_result_fails_unless_skipped_or_accepted
    model: int_uplift__checks
    given:
      - input: ref('persuadable', 'int_uplift__check_thresholds')
        rows:
          - {check_name: silent, needs: experiment}
          - {check_name: accepted}
          - {check_name: no_input, needs: features}
          - {check_name: no_status, needs: features}
      - input: ref('persuadable', 'int_uplift__input_checks')
        rows: [{check_name: no_status}]
      - input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select 'UTC' as timezone, false as has_holdout, [
              {'check_name': 'accepted', 'scope': null::varchar, 'subject': null::varchar, 'since': null::date, 'until': date '2025-01-10', 'reason': 'Known'},
              {'check_name': 'silent', 'scope': null, 'subject': null, 'since': null::date, 'until': date '2025-01-09', 'reason': 'Known'}
          ] as acceptances
      - &status
        input: ref('persuadable', 'int_uplift__build_status')
        rows: [{campaign_number: 0, as_of: "2025-01-10 23:00:00", no_features_reason: There are none.}]
      - &no_uplift_model
        input: ref('persuadable', 'int_uplift__uplift_model')
        rows: []
      - &no_holdout
        input: ref('persuadable', 'int_uplift__holdout_aggregates')
        rows: []
      - &no_experiments
        input: ref('persuadable', 'int_uplift__experiments')
        rows: []
      - &propensity_model
        input: ref('persuadable', 'int_uplift__propensity_model')
        rows: [{dataset: shop}]
      - &no_event_checks
        input: ref('persuadable', 'int_uplift__event_checks')
        rows: []
      - &no_inputs
        input: ref('persuadable', 'int_uplift__inputs')
        rows: []
      - &no_opt_outs
        input: ref('persuadable', 'int_uplift__opt_outs')
        rows: []
      - &no_suppressions
        input: source('uplift_inputs', 'suppressions')
        rows: []
      - &no_randomisation_checks
        input: ref('persuadable', 'int_uplift__randomisation_checks')
        rows: []
      - &no_release_checks
        input: ref('persuadable', 'int_uplift__release_checks')
        rows: []
      - &no_monitoring_checks
        input: ref('persuadable', 'int_uplift__monitoring_checks')
        rows: []
      - &no_bin_counts
        input: ref('persuadable', 'uplift_bin_counts')
        rows: []
      - &no_score_drift
        input: ref('persuadable', 'uplift_score_drift')
        rows: []
    expect:
      rows:
        - {check_name: silent, status: fail}
        - {check_name: accepted, status: warn}
        - {check_name: no_input, status: skipped}
        - {check_name: no_status, status: fail}

  - name: acceptance_covers_only_its_subject_through_its_local_day
    description: The as-of time is already 2025-01-11 in Tokyo.
    model: int_uplift__checks
    given:
      - input: ref('persuadable', 'int_uplift__check_thresholds')
        rows: [{check_name: x, advice: Fix it.}]
      - input: ref('persuadable', 'int_uplift__input_checks')
        rows:
          - {check_name: x, subject: accepted, status: fail, finding: Failed.}
          - {check_name: x, subject: expired, status: fail, finding: Failed.}
          - {check_name: x, subject: other, status: fail, finding: Failed.}
      - input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select 'Asia/Tokyo' as timezone, false as has_holdout, [
              {'check_name': 'x', 'scope': null::varchar, 'subject': 'accepted', 'since': null::date, 'until': date '2025-01-11', 'reason': 'Known'},
              {'check_name': 'x', 'scope': null::varchar, 'subject': 'expired', 'since': null::date, 'until': date '2025-01-10', 'reason': 'Known'}
          ] as acceptances
      - *status
      - *no_uplift_model
      - *no_holdout
      - *no_experiments
      - *propensity_model
      - *no_event_checks
      - *no_inputs
      - *no_opt_outs
      - *no_suppressions
      - *no_randomisation_checks
      - *no_release_checks
      - *no_monitoring_checks
      - *no_bin_counts
      - *no_score_drift
    expect:
      rows:
        - {subject: accepted, status: warn, message: "Failed. Accepted until 2025-01-11: Known"}
        - {subject: expired, status: fail, message: Failed. Fix it. Its acceptance ended on 2025-01-10.}
        - {subject: other, status: fail, message: Failed. Fix it.}
