"""The dbt adapter for open-source Spark: dbt-spark, with Python models and safe tables."""
