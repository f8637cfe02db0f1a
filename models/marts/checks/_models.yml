models:
  - name: uplift_checks
    description: One row per check and subject.
    config: {contract: {enforced: true}}
    columns:
      - name: check_name
        data_type: string
        description: The kind of check.
      - name: subject
        data_type: string
        description: 'What was checked: an input, experiment, feature, arm or score.'
      - name: value
        data_type: double
        description: What was measured.
      - name: threshold
        data_type: double
        description: The limit that the value is held against.
      - name: status
        data_type: string
        description: '`pass`, `warn`, `fail` or `skipped`.'
      - name: message
        data_type: string
        description: What happened, and what to do.
      - name: accepted_until
        data_type: date
        description: The last day of the acceptance that made this failure a warning.
      - name: accepted_reason
        data_type: string
        description: That acceptance's reason.
      - name: scope
        data_type: string
        description: What a failure holds back. It is `all`, `propensity` or a campaign.
  - name: uplift_rejects
    description: One row per input row that could not be read.
    config: {contract: {enforced: true}}
    columns:
      - name: input_name
        data_type: string
        description: The input that holds the row.
      - name: input_row
        data_type: bigint
        description: Its position among the input's data rows, from 1.
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: reject_reason
        data_type: string
        description: Why it could not be read.
  - name: int_uplift__checks
    description: One row per check, scope and subject, of all that the lists must pass.
