models:
  - name: int_uplift__first_experiment_design
    description: 'One row for a shop without an experiment: the size of its first one.'
