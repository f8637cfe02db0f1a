unit_tests:
  - name: segments_claim_only_what_is_known
    model: int_uplift__candidate_scores
    given:
      - &model
        input: ref('persuadable', 'int_uplift__uplift_model')
        format: sql
        rows: |
          select 'a' as campaign, 'm' as model_version, [{
              'arm': 'email', 'arm_number': 0, 'persuadable_from': 0.1, 'sleeping_dog_up_to': -0.1,
              'small_effect_above_mean': 0.05, 'small_effect_below_mean': 0.01,
              'control_mean': 0.3, 'contact_cost': 1, 'coupon_cost': 4, 'harm_cost': 0
          }] as arms
      - &higher_is_better
        input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select [{
              'campaign': 'a', 'campaign_number': 0, 'outcome': 'converted', 'outcome_sign': 1, 'value': 16
          }] as campaigns
      - &predictions
        input: ref('persuadable', 'int_uplift__uplift_predictions')
        format: csv
        rows: |
          campaign,customer_id,arm,control_outcome,raw_uplift,uplift,is_supported
          a,a,email,0.5,0.1,0.25,true
          a,b,email,0.5,-0.1,-0.25,true
          a,c,email,0.5,0.05,0,true
          a,d,email,0.25,0.05,0,true
          a,e,email,0.25,0.05,0.03125,true
          a,f,email,0.5,0.1,0.25,false
    expect:
      rows:
        - {customer_id: a, segment: persuadable, treated_outcome: 0.75, profit: 0}
        - {customer_id: b, segment: sleeping_dog, treated_outcome: 0.25, profit: -6}
        - {customer_id: c, segment: sure_thing, treated_outcome: 0.5, profit: -3}
        - {customer_id: d, segment: lost_cause, treated_outcome: 0.25, profit: -2}
        - {customer_id: e, segment: uncertain, treated_outcome: 0.28125, profit: -1.625}
        - {customer_id: f, segment: uncertain, treated_outcome: 0.75, profit: -4}

  - name: lower_outcome_reverses_segments_gain_and_coupon
    model: int_uplift__candidate_scores
    given:
      - *model
      - *predictions
      - input: ref('persuadable', 'stg_uplift__settings')
        format: sql
        rows: |
          select [{
              'campaign': 'a', 'campaign_number': 0, 'outcome': 'converted', 'outcome_sign': -1, 'value': 16
          }] as campaigns
    expect:
      rows:
        - {customer_id: a, segment: sleeping_dog, profit: -6}
        - {customer_id: b, segment: persuadable, profit: 0}
        - {customer_id: c, segment: lost_cause, profit: -3}
        - {customer_id: d, segment: sure_thing, profit: -4}
        - {customer_id: e, segment: uncertain, profit: -4.375}
        - {customer_id: f, segment: uncertain, profit: -2}

  - name: coupon_is_paid_on_every_purchase
    model: int_uplift__candidate_scores
    given:
      - *model
      - *higher_is_better
      - input: ref('persuadable', 'int_uplift__uplift_predictions')
        rows:
          - {campaign: a, customer_id: a, arm: email, control_outcome: 0, uplift: 0.25, is_supported: true}
          - {campaign: a, customer_id: b, arm: email, control_outcome: 0.75, uplift: 0.25, is_supported: true}
    expect:
      rows:
        - {customer_id: a, cost: 2, profit: 2}
        - {customer_id: b, cost: 5, profit: -1}
