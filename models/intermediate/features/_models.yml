models:
  - name: int_uplift__build_status
    description: 'One row: what this build is about, and why its inputs leave any part out.'
  - name: int_uplift__event_features
    description: One row per customer and time, with every feature of the log.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__event_features_key
          arguments: {columns: [customer_id, as_of]}
  - name: int_uplift__experiment_examples
    description: One row per experiment and customer, with their outcomes and every feature as of assignment.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__experiment_examples_key
          arguments: {columns: [experiment_id, customer_id]}
  - name: int_uplift__feature_catalog
    description: One row per feature, and which models may use it.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__feature_catalog_key
          arguments: {columns: [feature]}
  - name: int_uplift__feature_spine
    description: 'One row per customer and time whose features a build needs: today''s scoring, and each assignment that no finished week''s snapshot serves.'
  - name: int_uplift__feature_totals
    description: One row per customer and time, with the totals that the features follow from.
  - name: int_uplift__propensity_examples
    description: One row per snapshot that the propensity model learns from, is calibrated on or is tested on.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__propensity_examples_key
          arguments: {columns: [customer_id, as_of]}
  - name: int_uplift__scoring_population
    description: 'One row per customer to score for uplift, with every feature: the customers input, or else everyone who has the model''s features.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__scoring_population_key
          arguments: {columns: [customer_id]}
