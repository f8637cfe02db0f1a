models:
  - name: int_uplift__check_thresholds
    description: 'One row per check: what it needs, its advice, and its thresholds with the user''s overrides.'
  - name: int_uplift__input_checks
    description: One row per input for input_quality, one per experiment for multiple_arms, and one each for event_types and id_match.
  - name: int_uplift__release_checks
    description: One row per scored table, shrunken input and rewound as-of time for release_integrity, and one for contact_list when there is a list.
  - name: int_uplift__event_checks
    description: One row per result of event_types, identity_stitching and id_match.
