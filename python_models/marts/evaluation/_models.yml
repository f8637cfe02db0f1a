models:
  - name: uplift_segment_profiles
    description: One row per arm, segment and driving feature.
    columns:
      - name: arm
        data_type: string
        description: The treated arm.
      - name: segment
        data_type: string
        description: '`persuadable`, `sleeping_dog`, or, with no clear effect, `sure_thing` or `lost_cause`.'
      - name: feature
        data_type: string
        description: The feature's name.
      - name: customer_share
        data_type: double
        description: Share of customers.
      - name: mean
        data_type: double
        description: The feature's mean in the segment.
      - name: standardised_mean
        data_type: double
        description: Its distance from everyone's mean, in standard deviations.
      - name: campaign
        data_type: string
        description: The campaign, which is `default` without `uplift_campaigns`.
