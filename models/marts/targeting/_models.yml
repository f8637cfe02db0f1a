models:
  - name: uplift_list_summary
    description: "One row when there are scores and economics: the list's profit, what its random draws cost, and the smallest shortfall in profit that they can detect (5% level, 80% power), or why it is empty."
    config: {contract: {enforced: true}}
    columns:
      - name: contacts
        data_type: bigint
        description: Customers contacted.
      - name: cost
        data_type: double
        description: Expected cost of contacts and coupons.
      - name: promised_profit
        data_type: double
        description: The sum of the list's `expected_profit`.
      - name: profit
        data_type: double
        description: Profit by held-out outcomes.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: cost_of_learning
        data_type: double
        description: Modelled profit given up by holding back and exploring.
      - name: detectable_profit
        data_type: double
        description: The shortfall that the held-back group can detect with 80% power.
      - name: no_list_reason
        data_type: string
        description: Why there is no list, and what test would settle it. Null when there is one.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_policies
    description: 'One row per policy: what held-out customers say it would earn among the eligible ones who are like them.'
    config: {contract: {enforced: true}}
    columns:
      - name: policy
        data_type: string
        description: '`uplift` (our list), `propensity`, `random`, `everyone`, `nobody`, or a column in `uplift_experiment.scores`.'
      - name: contacts
        data_type: bigint
        description: Customers contacted.
      - name: cost
        data_type: double
        description: Expected cost of contacts and coupons.
      - name: profit
        data_type: double
        description: Profit by held-out outcomes.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: promised_profit
        data_type: double
        description: The lower of the model's figure and what the held-out outcomes support. For `uplift`, it is the list's promise.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_profit_curve
    description: One row per size of list, best customers first, whatever the budget.
    config: {contract: {enforced: true}}
    columns:
      - name: contacts
        data_type: bigint
        description: Customers contacted.
      - name: cost
        data_type: double
        description: Expected cost of contacts and coupons.
      - name: profit
        data_type: double
        description: Profit by held-out outcomes.
      - name: ci_low
        data_type: double
        description: Lower end of the 95% interval.
      - name: ci_high
        data_type: double
        description: Upper end of the 95% interval.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: int_uplift__candidate_decisions
    description: 'One row per scored customer, when there are economics: the decision and its reason.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__candidate_decisions_key
          arguments: {columns: [customer_id]}
  - name: int_uplift__candidate_release
    description: 'One row: the release that this build proposes, beside the live one.'
