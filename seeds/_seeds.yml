seeds:
  - name: uplift_default_rules
    description: One row per check, with the part that it needs, its thresholds and its advice.
  - name: uplift_demo_types
    description: One row per hidden type of the demo's customers, with how it browses and buys.
  - name: uplift_feature_definitions
    description: One row per built-in feature of the log, before it is repeated for each window.
