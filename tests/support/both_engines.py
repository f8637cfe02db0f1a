"""Runs dbt on Spark, and compares two builds' tables row for row and type for type."""

import importlib.util
import os
import shutil

import duckdb
import pandas as pd
import pytest
from dbt_project import DbtProcess

from persuadable.warehouse.duckdb import build_parquet_scan

# One holds the time of the build, and the other unrounded numbers as text.
IGNORED_COLUMNS = {"created_at", "evaluation"}

needs_spark = [
    pytest.mark.skipif(
        not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java 17"
    ),
    pytest.mark.skipif(
        not importlib.util.find_spec("pyspark"), reason="Spark needs make install-spark"
    ),
]


class SparkProject(DbtProcess):
    def __init__(self, directory, master="local[*]", **settings):
        super().__init__(directory, **settings)
        self.environment = {"DBT_TARGET": "spark", "UPLIFT_SPARK": master, "UPLIFT_MEMORY": "2GB"}
        self.environment["TZ"] = "America/Denver"  # No model may depend on it.

    def read_table(self, name):
        """A table of the warehouse, from its files."""
        path = self.directory / "warehouse.spark/main" / name
        return duckdb.sql(f"from {build_parquet_scan(path)}").df()


def assert_same_rows(left, right, name):
    """Sorted and of one length, so a row that either side lacks fails."""
    left, right = (duckdb.sql(f"from {build_parquet_scan(path)}") for path in (left, right))
    assert (left.columns, left.types) == (right.columns, right.types), name
    types = {
        c: str(kind)
        for c, kind in zip(left.columns, left.types, strict=True)
        if c not in IGNORED_COLUMNS
    }
    columns = ", ".join(f'"{c}"' for c in types)
    keys = [f'"{c}"' for c, kind in types.items() if kind != "DOUBLE"]
    keys += [f'round("{c}", 4)' for c, kind in types.items() if kind == "DOUBLE"]
    left, right = (side.select(columns).order(", ".join(keys)).df() for side in (left, right))
    pd.testing.assert_frame_equal(left, right, rtol=1e-9, atol=1e-6, obj=name)


def assert_same_outputs(left, right):
    names = [{path.name for path in directory.glob("[!.]*")} for directory in (left, right)]
    assert names[0] == names[1]
    assert "uplift_scores.parquet" in names[0]
    for path in sorted(left.glob("*.parquet")):
        assert_same_rows(path, right / path.name, path.stem)
    lists = [pd.read_csv(directory / "contacts.csv") for directory in (left, right)]
    assert lists[0].iloc[:, 0].tolist() == lists[1].iloc[:, 0].tolist()
