"""Reads and writes tables on DuckDB and on Spark."""
