models:
  - name: uplift_cleaning_steps
    description: One row per experiment and step, from rows read to customers analysed.
    config: {contract: {enforced: true}}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment. A sent list has its release id here.
      - name: step_number
        data_type: int
        description: The step's order.
      - name: step
        data_type: string
        description: What the step removes.
      - name: removed_count
        data_type: bigint
        description: Rows removed by the step.
      - name: remaining_count
        data_type: bigint
        description: Rows left after it.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
