models:
  - name: uplift_ledger
    description: 'One row per sent release: promised beside delivered.'
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_ledger_key
          arguments: {columns: [release_id]}
    columns:
      - name: release_id
        data_type: string
        description: The release that published the row.
      - name: sent_at
        data_type: timestamp
        description: When the list went out, in UTC.
      - name: status
        data_type: string
        description: "`open` until the outcome window closes, with the effect so far. Then `closed`."
      - name: contacts
        data_type: bigint
        description: Customers contacted.
      - name: cost
        data_type: double
        description: What contacts and coupons cost.
      - name: promised_conversions
        data_type: double
        description: Extra conversions that the list promised.
      - name: promised_profit
        data_type: double
        description: The sum of the list's `expected_profit`.
      - name: delivered_conversions
        data_type: double
        description: Extra conversions against the list's own control group.
      - name: delivered_conversions_ci_low
        data_type: double
        description: Lower end of the 95% interval of `delivered_conversions`.
      - name: delivered_conversions_ci_high
        data_type: double
        description: Upper end of the 95% interval of `delivered_conversions`.
      - name: delivered_profit
        data_type: double
        description: Profit against the list's own control group.
      - name: delivered_profit_ci_low
        data_type: double
        description: Lower end of the 95% interval of `delivered_profit`.
      - name: delivered_profit_ci_high
        data_type: double
        description: Upper end of the 95% interval of `delivered_profit`.
      - name: revenue_per_dollar
        data_type: double
        description: Incremental revenue for each unit of money spent.
      - name: revenue_per_dollar_ci_low
        data_type: double
        description: Lower end of the 95% interval of `revenue_per_dollar`.
      - name: revenue_per_dollar_ci_high
        data_type: double
        description: Upper end of the 95% interval of `revenue_per_dollar`.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
  - name: uplift_campaign_returns
    description: One row per campaign and period, with what it cost and what it earned.
    columns:
      - name: campaign
        data_type: string
        description: The campaign, or `all_campaigns` for the whole programme against the global holdout.
      - name: period
        data_type: string
        description: A month such as `2027-01`, a quarter such as `2027-Q1`, or `all`.
      - name: send_count
        data_type: bigint
        description: The experiments and sent lists that are measured.
      - name: contact_count
        data_type: bigint
        description: Their contacts.
      - name: spend
        data_type: double
        description: The cost of those contacts and of their coupons. Null without a contact cost.
      - name: incremental_conversions
        data_type: double
        description: Conversions that the contacts caused. For `all_campaigns`, orders.
      - name: incremental_conversions_ci_low
        data_type: double
        description: The lower bound of its 95% interval.
      - name: incremental_conversions_ci_high
        data_type: double
        description: The upper bound.
      - name: incremental_revenue
        data_type: double
        description: Revenue that the contacts caused.
      - name: incremental_revenue_ci_low
        data_type: double
        description: The lower bound of its 95% interval.
      - name: incremental_revenue_ci_high
        data_type: double
        description: The upper bound.
      - name: incremental_profit
        data_type: double
        description: The value of what they caused, less the spend and the cost of harms.
      - name: incremental_profit_ci_low
        data_type: double
        description: The lower bound of its 95% interval.
      - name: incremental_profit_ci_high
        data_type: double
        description: The upper bound.
      - name: revenue_per_dollar
        data_type: double
        description: Incremental revenue over spend (iROAS).
      - name: revenue_per_dollar_ci_low
        data_type: double
        description: The lower bound of its 95% interval.
      - name: revenue_per_dollar_ci_high
        data_type: double
        description: The upper bound.
      - name: unmeasured_send_count
        data_type: bigint
        description: The sends left out, because they are open, invalid or without a control group.
