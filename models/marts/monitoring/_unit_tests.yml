unit_tests:
  - name: psi_is_judged_against_the_thresholds_and_the_noise_floor
    description: >-
      With half a customer added to each bin, `shifted` has shares of 0.8 and 0.2 against 0.5 and
      0.5, so its PSI is 0.3 ln 4.
    model: uplift_feature_drift
    given:
      - &thresholds
        input: ref('persuadable', 'int_uplift__check_thresholds')
        rows: [{check_name: feature_drift, warn_at: 0.1, fail_at: 0.25}]
      - input: ref('persuadable', 'uplift_bin_counts')
        format: sql
        rows: |
          select 'a' as campaign, 'm' as model_version, 'current' as period, true as is_latest, *
          from (values
              ('steady', true, 499.5, 499.5, 10), ('steady', true, 499.5, 499.5, 10),
              ('mild', true, 699.5, 499.5, 10), ('mild', true, 299.5, 499.5, 10),
              ('shifted', true, 799.5, 499.5, 10), ('shifted', true, 199.5, 499.5, 10),
              ('few_rows', true, 7.5, 499.5, 10), ('few_rows', true, 1.5, 499.5, 10),
              ('unused', false, 799.5, 499.5, 10), ('unused', false, 199.5, 499.5, 10)
          ) as bins (feature, is_modelled, customer_count, reference_count, noise_chi_square)
    expect:
      rows:
        - {feature: steady, psi: 0, status: pass}
        - {feature: mild, psi: 0.1694595721, status: warn}
        - {feature: shifted, psi: 0.4158883083, status: fail}
        - {feature: few_rows, psi: 0.4158883083, status: pass}
        - {feature: unused, psi: 0.4158883083, status: monitored}

  - name: psi_is_finite_for_an_empty_bin_and_reports_the_worse_model
    description: The shares are 0.995 and 0.005, so the PSI is 0.495 ln 199.
    model: uplift_feature_drift
    given:
      - *thresholds
      - input: ref('persuadable', 'uplift_bin_counts')
        format: csv
        rows: |
          model_version,feature,is_modelled,customer_count,reference_count,noise_chi_square
          a,x,true,99,99,1
          a,x,true,0,0,1
          b,x,true,99,50,1
          b,x,true,0,50,1
    expect:
      rows: [{model_version: b, psi: 2.6201858882, status: fail}]
