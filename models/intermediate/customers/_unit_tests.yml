unit_tests:
  - name: duplicate_customer_keeps_the_first_readable_row_and_the_earliest_sign_up
    model: int_uplift__duplicate_customers
    given:
      - input: ref('persuadable', 'stg_uplift__customers')
        format: csv
        rows: |
          input_row,customer_id,signed_up_at,reject_reason
          1,a,2020-01-01,unreadable
          2,a,2024-01-01,
          3,a,2023-01-01,
          4,b,2022-01-01,
          5,c,,unreadable
    expect:
      rows:
        - {first_row: 2, customer_id: a, first_signed_up_at: "2023-01-01"}

  - name: customers_keep_one_readable_row_each
    model: int_uplift__customers
    given:
      - input: ref('persuadable', 'stg_uplift__customers')
        format: csv
        rows: |
          input_row,customer_id,signed_up_at,reject_reason
          1,a,2020-01-01,unreadable
          2,a,2024-01-01,
          3,a,2023-01-01,
          4,b,2022-01-01,
          5,c,,unreadable
      - input: ref('persuadable', 'int_uplift__duplicate_customers')
        rows: [{first_row: 2, customer_id: a, first_signed_up_at: "2023-01-01"}]
    expect:
      rows:
        - {input_row: 2, customer_id: a, first_signed_up_at: "2023-01-01"}
        - {input_row: 4, customer_id: b, first_signed_up_at: "2022-01-01"}

  - name: one_opt_out_among_duplicate_rows_is_enough
    model: int_uplift__opt_outs
    given:
      - input: ref('persuadable', 'int_uplift__inputs')
        rows: [{dataset: shop}]
      - input: ref('persuadable', 'stg_uplift__customers')
        rows:
          - {customer_id: a, has_consented: true}
          - {customer_id: a, has_consented: false}
          - {customer_id: b, has_consented: true}
      - input: source('uplift_inputs', 'suppressions')
        rows: [{raw_customer_id: B}, {raw_customer_id: z}]
      - input: ref('persuadable', 'stg_uplift__experiment')
        rows: []
      - input: ref('persuadable', 'int_uplift__event_customers')
        rows: []
      - input: ref('persuadable', 'int_uplift__identity_links')
        rows: []
      - input: source('uplift_state', 'opt_outs')
        rows: []
    expect:
      rows:
        - {customer_id: a, input_name: customers, is_known: true, status: current}
        - {customer_id: B, input_name: suppressions, is_known: true, status: current}
        - {customer_id: z, input_name: suppressions, is_known: false, status: current}

  - name: exclusions_expire_with_their_windows_and_an_opt_out_takes_precedence
    model: int_uplift__contact_exclusions
    overrides:
      macros: {uplift_read_items: [{campaign_number: 0}]}
    given:
      - input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select 3 as contact_gap_days, null::int as cap_days, null::int as cap_contacts, [{
              'campaign': 'a', 'campaign_number': 0, 'contact_gap_days': 3, 'outcome_days': 7, 'has_list': true
          }] as campaigns
      - input: ref('persuadable', 'int_uplift__assignments')
        rows: []
      - input: ref('persuadable', 'int_uplift__event_coverage')
        rows: [{as_of: "2025-01-10"}]
      - input: ref('persuadable', 'int_uplift__opt_outs')
        rows:
          - {customer_id: A, input_name: customers, status: current}
          - {customer_id: "007", input_name: suppressions, status: current}
          - {customer_id: z, input_name: suppressions, status: unrelated}
      - input: ref('persuadable', 'int_uplift__identity_links')
        rows:
          - {customer_id: a, anonymous_id: shared}
          - {customer_id: spouse, anonymous_id: shared}
          - {customer_id: owner, anonymous_id: "7"}
      - input: ref('persuadable', 'stg_uplift__contact_log')
        format: csv
        rows: |
          campaign,customer_id,arm,target_arm,sent_at
          a,a,email,email,2025-01-09
          a,b,email,email,2025-01-08
          a,c,email,email,2025-01-07
          a,d,control,email,2025-01-08
          a,e,control,email,2025-01-07
          a,f,control,,2025-01-09
    expect:
      rows:
        - {match_key: a, reason_0: opted out}
        - {match_key: "7", reason_0: suppressed}
        - {match_key: shared, reason_0: opted out}
        - {match_key: owner, reason_0: suppressed}
        - {match_key: b, reason_0: contacted recently}
        - {match_key: d, reason_0: in a control group}
