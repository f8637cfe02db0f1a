from importlib import metadata

version = metadata.version("dbt-spark")
