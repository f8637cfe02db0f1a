models:
  - name: int_uplift__readout_plan
    description: One row per campaign and metric, with its cap and covariate, and one per feature and bin in which the arms are compared.
