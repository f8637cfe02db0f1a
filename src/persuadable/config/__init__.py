"""The settings, and their parsing from dbt's vars."""
