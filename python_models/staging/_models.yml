models:
  - name: stg_uplift__settings
    description: 'One row: the settings, validated and with their defaults.'
