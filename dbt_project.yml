name: persuadable
version: "0.2.0"
profile: persuadable
# dbt v2 does not run Python models on DuckDB or Spark.
require-dbt-version: [">=1.12.0", "<2.0.0"]

model-paths: [models, python_models]
clean-targets: [target, logs]

flags:
  send_anonymous_usage_stats: false
  hints_enabled: false  # dbt would advise skipping models, and the gate needs them all

models:
  persuadable:
    +materialized: uplift_table
    +post-hook: "{{ persuadable.uplift_raise_model_error() }}"
    marts:
      release:
        +pre-hook: &require_open_gate >-
          {{ persuadable.uplift_require_open_gate(
              ref('persuadable', 'int_uplift__gate'), ref('persuadable', 'stg_uplift__settings')
          ) }}
    operations:
      uplift_published:
        +pre-hook: *require_open_gate

unit_tests:
  persuadable:
    +enabled: "{{ var('uplift_unit_tests', false) | as_bool }}"
