"""Starts Spark, or connects to it, once for each run of dbt."""

import functools
import os
import shutil
import sys
import warnings
from pathlib import Path

from dbt_common.exceptions import DbtRuntimeError
from pyspark.sql import SparkSession

from persuadable.warehouse.protocol import BATCH_ROW_COUNT

SETTINGS = {
    # Spark's older format for instants does not say that they are in UTC.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # Java interprets a longer method rather than compiling it, which is thrice as slow here.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    "spark.sql.execution.arrow.maxRecordsPerBatch": str(BATCH_ROW_COUNT),
}


def _build_driver_settings(master: str, directory: Path) -> dict[str, str]:
    """For a driver that starts here, rather than behind a Spark Connect server."""
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise DbtRuntimeError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    settings = {
        "spark.master": master,
        "spark.app.name": "persuadable",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": str(directory / "managed"),
        # Or every task opens a file for each of 200 partitions, however few its rows.
        "spark.shuffle.sort.bypassMergeThreshold": "1",
    }
    if not master.startswith("local"):
        return settings
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    metastore_url = f"jdbc:derby:{directory}/metastore;create=true"
    return settings | {
        "spark.driver.host": "127.0.0.1",
        "spark.hadoop.javax.jdo.option.ConnectionURL": metastore_url,
        # A build needs throughput, and not the default collector's short pauses.
        "spark.driver.defaultJavaOptions": (
            f"-XX:+UseParallelGC -Dderby.stream.error.file={os.devnull}"
        ),
    }


@functools.cache
def connect(
    master: str, directory: Path, user_settings: tuple[tuple[str, str], ...]
) -> SparkSession:
    # Rows travel as Arrow, and never as pandas.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    is_remote = master.startswith("sc://")
    own = {"spark.remote": master} if is_remote else _build_driver_settings(master, directory)
    chosen = {name: value for name, value in user_settings if not (is_remote and "driver" in name)}
    return SparkSession.builder.config(map={**own, **SETTINGS, **chosen}).getOrCreate()
