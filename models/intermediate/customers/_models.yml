models:
  - name: int_uplift__contact_exclusions
    description: One row per match key of the customers who may not be contacted now, with the reason.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__contact_exclusions_key
          arguments: {columns: [match_key]}
  - name: int_uplift__customers
    description: One row per readable customer of the customers input.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__customers_key
          arguments: {columns: [customer_id]}
  - name: int_uplift__duplicate_customers
    description: One row per id that the customers input repeats.
  - name: int_uplift__opt_outs
    description: One row per opt-out in the inputs, and one per opt-out stored with the last release.
