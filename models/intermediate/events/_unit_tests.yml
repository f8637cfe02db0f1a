unit_tests:
  - name: as_of_time_follows_the_last_event_when_no_day_is_complete
    model: int_uplift__event_cutoff
    given:
      - &inputs
        input: ref('persuadable', 'int_uplift__inputs')
        rows: [{has_events: true}]
      - &utc_settings
        input: ref('persuadable', 'stg_uplift__settings')
        rows: [{timezone: UTC, outcome_days: 7}]
      - input: ref('persuadable', 'int_uplift__event_types')
        rows: [{event_type: 0, first_at: "2025-01-06 09:00:00", last_at: "2025-01-06 15:00:00"}]
    expect:
      rows: [{as_of: "2025-01-06 15:00:00.000001"}]

  - name: as_of_time_excludes_an_incomplete_last_day
    model: int_uplift__event_cutoff
    given:
      - *inputs
      - *utc_settings
      - input: ref('persuadable', 'int_uplift__event_types')
        rows: [{event_type: 0, first_at: "2025-01-06 09:00:00", last_at: "2025-01-08 22:59:00"}]
    expect:
      rows: [{as_of: "2025-01-08 00:00:00"}]

  - name: as_of_time_includes_a_day_with_an_event_in_its_last_hour
    model: int_uplift__event_cutoff
    given:
      - *inputs
      - *utc_settings
      - input: ref('persuadable', 'int_uplift__event_types')
        rows: [{event_type: 0, first_at: "2025-01-06 09:00:00", last_at: "2025-01-08 23:00:00"}]
    expect:
      rows: [{as_of: "2025-01-09 00:00:00"}]

  - name: as_of_time_ends_a_local_day
    model: int_uplift__event_cutoff
    given:
      - *inputs
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{timezone: Asia/Tokyo}]
      - input: ref('persuadable', 'int_uplift__event_types')
        rows: [{event_type: 0, first_at: "2025-01-06 09:00:00", last_at: "2025-01-08 14:00:00"}]
    expect:
      rows: [{as_of: "2025-01-08 15:00:00"}]

  - name: coverage_uses_local_days_and_ignores_a_stray_old_event
    model: int_uplift__event_coverage
    given:
      - *inputs
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{timezone: Asia/Tokyo, outcome_days: 7}]
      - input: ref('persuadable', 'int_uplift__event_cutoff')
        rows: [{as_of: "2025-01-08 15:00:00"}]
      - input: ref('persuadable', 'int_uplift__order_events')
        rows: []
      - input: ref('persuadable', 'int_uplift__hourly_activity')
        format: csv
        rows: |
          first_at,bucket_count
          2020-01-01 09:00:00,1
          2025-01-06 09:00:00,1000
          2025-01-08 14:00:00,1000
    expect:
      rows:
        - started_at: "2025-01-05 15:00:00"
          as_of: "2025-01-08 15:00:00"
          no_propensity_reason: The log covers 3 days, and a propensity model needs 70.

  - name: snapshots_train_then_calibrate_then_test
    description: Ten weeks from Monday 2025-01-06, which is day 20094.
    model: int_uplift__snapshot_dates
    given:
      - *utc_settings
      - input: ref('persuadable', 'int_uplift__event_coverage')
        format: csv
        rows: |
          started_at,started_day,as_of_day,period,gap_weeks,propensity_window
          2025-01-06,20094,20164,2025-03-17,0,28
      - &no_days
        input: ref('persuadable', 'int_uplift__event_days')
        rows: []
      - &no_event_customers
        input: ref('persuadable', 'int_uplift__event_customers')
        rows: []
      - &no_customers
        input: ref('persuadable', 'stg_uplift__customers')
        rows: []
    expect:
      format: csv
      rows: |
        period,role,closes_at
        2025-02-03,train,2025-02-10
        2025-02-10,train,2025-02-17
        2025-02-17,train,2025-02-24
        2025-02-24,calibrate,2025-03-03
        2025-03-03,test,2025-03-10
        2025-03-10,test,2025-03-17
        2025-03-17,none,

  - name: snapshots_are_local_mondays_whose_roles_share_no_outcome_window
    description: Daylight saving time begins in Paris on 2025-03-30.
    model: int_uplift__snapshot_dates
    given:
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{timezone: Europe/Paris, outcome_days: 14}]
      - input: ref('persuadable', 'int_uplift__event_coverage')
        format: csv
        rows: |
          started_at,started_day,as_of,as_of_day,gap_weeks,propensity_window
          2025-01-05 23:00:00,20094,2025-04-06 22:00:00,20185,1,28
      - *no_days
      - *no_event_customers
      - *no_customers
    expect:
      format: csv
      rows: |
        as_of,role
        2025-02-02 23:00:00,train
        2025-02-09 23:00:00,train
        2025-02-16 23:00:00,train
        2025-02-23 23:00:00,none
        2025-03-02 23:00:00,calibrate
        2025-03-09 23:00:00,none
        2025-03-16 23:00:00,test
        2025-03-23 23:00:00,test
        2025-03-30 22:00:00,none
        2025-04-06 22:00:00,none
