unit_tests:
  - name: arm_labels_that_differ_in_case_or_spacing_are_one_arm
    model: int_uplift__arm_labels
    given:
      - input: ref('persuadable', 'stg_uplift__experiment')
        rows:
          - {experiment_id: x, arm_label: No Mail}
          - {experiment_id: x, arm_label: No Mail}
          - {experiment_id: x, arm_label: NO  MAIL}
          - {experiment_id: x, arm_label: letter, reject_reason: unreadable}
      - &no_contact_log
        input: ref('persuadable', 'stg_uplift__contact_log')
        rows: []
      - &campaigns
        input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select [{
              'campaign': 'a', 'campaign_number': 0, 'outcome': 'converted', 'outcome_sign': 1, 'outcome_days': 7, 'trains_on_all': false
          }] as campaigns
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: []
    expect:
      rows:
        - {arm_label: No Mail, arm: No Mail}
        - {arm_label: NO  MAIL, arm: No Mail}

  - name: duplicate_assignments_keep_the_earliest_row_unless_two_arms_share_its_time
    model: int_uplift__assignments
    overrides:
      macros: {uplift_list_columns: []}
    given:
      - *no_contact_log
      - input: ref('persuadable', 'stg_uplift__settings')
        rows: [{seed: 0}]
      - input: ref('persuadable', 'int_uplift__event_coverage')
        rows: []
      - input: ref('persuadable', 'int_uplift__arm_labels')
        rows:
          - {experiment_id: x, arm_label: a, arm: a}
          - {experiment_id: x, arm_label: b, arm: b}
          - {experiment_id: z, arm_label: a, arm: a}
      - input: ref('persuadable', 'int_uplift__arms')
        rows: [{experiment_id: x, arm: a}, {experiment_id: x, arm: b}, {experiment_id: z, arm: a}]
      - input: ref('persuadable', 'stg_uplift__experiment')
        format: csv
        rows: |
          input_row,experiment_id,raw_customer_id,arm_label,assigned_at,reject_reason
          1,x,twice,a,2026-01-02,
          2,x,twice,a,2026-01-01,
          3,x,both,a,2026-01-03,
          4,x,both,b,2026-01-04,
          5,x,once,a,2026-01-05,unreadable
          6,x,once,b,2026-01-06,
          7,z,once,a,2026-01-07,
          8,x,tied,a,2026-01-08,
          9,x,tied,b,2026-01-08,
    expect:
      format: csv
      rows: |
        customer_id,assigned_at,exclusion_reason
        twice,2026-01-02,later_row
        twice,2026-01-01,
        both,2026-01-03,
        both,2026-01-04,later_row
        once,2026-01-05,unreadable
        once,2026-01-06,
        once,2026-01-07,
        tied,2026-01-08,multiple_arms
        tied,2026-01-08,later_row

  - name: outcome_window_includes_its_start_and_excludes_its_end
    model: int_uplift__logged_outcomes
    given:
      - *campaigns
      - &january_log
        input: ref('persuadable', 'int_uplift__event_coverage')
        rows:
          - started_at: "2025-01-01"
            as_of: "2025-01-17"
            now_us: 1737072000000000 # 2025-01-17
            has_purchase: true
            has_revenue: true
      - input: ref('persuadable', 'int_uplift__assignments')
        format: csv
        rows: |
          campaign,experiment_id,raw_customer_id,assigned_at
          a,x,before,2025-01-10
          a,x,start,2025-01-10
          a,x,end,2025-01-10
          a,x,open,2025-01-10 00:00:01
      - input: ref('persuadable', 'int_uplift__order_events')
        format: sql
        rows: |
          select customer_id, epoch_us(occurred_at::timestamp) as occurred_us, is_order, revenue
          from (values
              ('before', '2025-01-09 23:59:59', true, 1),
              ('start', '2025-01-10', true, 20),
              ('start', '2025-01-12', false, -5),
              ('end', '2025-01-17', true, 1),
              ('open', '2025-01-11', true, 1),
              ('open', '2025-01-17', true, 2)
          ) as orders (customer_id, occurred_at, is_order, revenue)
      - input: ref('persuadable', 'int_uplift__session_buckets')
        format: sql
        rows: |
          select *, epoch_us(started_at::timestamp) as started_us
          from (values
              ('before', '2025-01-09 23:59:59', 0, null, 1),
              ('start', '2025-01-10', 0, null, 0),
              ('start', '2025-01-10 00:30:00', 0, 5, 2),
              ('end', '2025-01-17', 0, null, 1),
              ('open', '2025-01-17', 1000000, null, 1)
          ) as buckets (customer_id, started_at, first_known_offset_us, pause_us, add_to_cart_count)
    expect:
      rows:
        - {customer_id: before, order_count: 0, revenue: 0, visit_count: 0, cart_count: 0}
        - {customer_id: start, order_count: 1, revenue: 15, visit_count: 1, cart_count: 1}
        - {customer_id: end, order_count: 0, revenue: 0, visit_count: 0, cart_count: 0}
        - {customer_id: open, order_count: 1, revenue: 1, visit_count: 0, cart_count: 0}

  - name: outcome_is_null_until_its_window_closes
    model: int_uplift__outcomes
    given:
      - *campaigns
      - *january_log
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{experiment_awaits_log: true, experiment_has_revenue: false}]
      - input: ref('persuadable', 'int_uplift__assignments')
        format: csv
        rows: |
          campaign,experiment_id,raw_customer_id,assigned_at,is_from_log,exclusion_reason
          a,x,closed,2025-01-05,false,
          a,x,closed,2025-01-06,false,later_row
          a,x,open,2025-01-15,false,
          a,x,before_the_log,2024-12-01,false,
      - input: ref('persuadable', 'int_uplift__logged_outcomes')
        rows:
          - {experiment_id: x, customer_id: closed, order_count: 2, revenue: 30}
          - {experiment_id: x, customer_id: open, order_count: 1, revenue: 10}
    expect:
      format: csv
      rows: |
        raw_customer_id,converted,revenue,revenue_so_far,is_open
        closed,1,30,30,false
        open,,,10,true
        before_the_log,,,,false

  - name: plan_ends_by_size_or_date_once_its_outcomes_are_complete
    model: int_uplift__experiments
    given:
      - *campaigns
      - *january_log
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{experiment_awaits_log: true}]
      - input: ref('persuadable', 'int_uplift__arms')
        format: csv
        rows: |
          campaign,experiment_id,is_sent_list,planned_size,ends_at
          a,by_size,false,2,
          a,open,false,2,
          a,by_date,false,100,2025-01-20
          a,by_rate,false,6,
      - input: ref('persuadable', 'int_uplift__outcomes')
        format: csv
        rows: |
          experiment_id,assigned_at,is_open
          by_size,2025-01-01,false
          by_size,2025-01-02,false
          by_size,2025-01-02,false
          by_size,2025-01-16,true
          open,2025-01-01,false
          open,2025-01-15,true
          by_date,2025-01-01,false
          by_rate,2025-01-01,false
          by_rate,2025-01-03,false
    expect:
      format: csv
      rows: |
        experiment_id,outcome_count,is_final,days_left
        by_size,3,true,
        open,1,false,5
        by_date,1,false,10
        by_rate,2,false,11

  - name: model_trains_on_the_latest_complete_experiment_with_two_arms
    model: int_uplift__experiments
    given:
      - *campaigns
      - *january_log
      - input: ref('persuadable', 'int_uplift__arms')
        format: csv
        rows: |
          campaign,experiment_id,is_sent_list,is_named_for_training
          a,earlier,false,false
          a,latest,false,false
          a,one_arm,false,false
          a,incomplete,false,false
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{experiment_awaits_log: true}]
      - input: ref('persuadable', 'int_uplift__outcomes')
        format: csv
        rows: |
          experiment_id,assigned_at,is_control,converted,is_open
          earlier,2025-01-01,true,0,false
          earlier,2025-01-01,false,1,false
          latest,2025-01-02,true,0,false
          latest,2025-01-02,false,1,false
          one_arm,2025-01-03,false,1,false
          incomplete,2025-01-04,true,0,false
          incomplete,2025-01-15,false,,true
    expect:
      rows:
        - {experiment_id: earlier, is_training: false}
        - {experiment_id: latest, is_training: true}
        - {experiment_id: one_arm, is_training: false}
        - {experiment_id: incomplete, is_training: false}
