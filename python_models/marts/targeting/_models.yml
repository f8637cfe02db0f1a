models:
  - name: int_uplift__allocations
    description: 'One row per scored customer: the arm aimed at, the arm drawn, and its probability.'
  - name: int_uplift__policy_values
    description: One row per list that could be sent, with its held-out profit.
  - name: int_uplift__contact_reasons
    description: 'One row per contact: the features that raise their uplift most.'
