"""What runs inside dbt: the Python model decorator, a DuckDB plugin and the Spark adapter."""
