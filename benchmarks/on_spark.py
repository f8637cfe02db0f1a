"""What a row costs on Spark, and the driver's memory at two sizes of audience.

on_spark.py [JOB ...]
"""

import re
import subprocess
from pathlib import Path

from harness import Builds, build, print_builds
from inputs import write_events, write_world


def build_events(directory: Path) -> Builds:
    for customers, label in ((100_000, "5M events"), (400_000, "20M events")):
        write_events(log := directory / f"{customers}.parquet", customers, weeks=24)
        run = build(directory / label, "--target", "spark", events={"file": log})
        disk = subprocess.check_output(
            ["du", "-sm", directory / label / "warehouse.spark"]
        ).split()[0]
        yield f"{label}, {int(disk):,} MB on disk", run


def build_customers(directory: Path) -> Builds:
    """The peak is that of dbt's process. Java's is the most that a full collection left."""
    for customers in (1_500_000, 6_000_000):
        (own := directory / str(customers)).mkdir()
        (own / "spark-defaults.conf").write_text(
            f"spark.driver.extraJavaOptions -Xlog:gc:file={own}/gc.log\nspark.executor.memory 2g\n"
            "spark.cleaner.periodicGC.interval 5s\n"
        )
        run = build(
            own,
            *("--target", "spark"),
            environment={
                "UPLIFT_SPARK": "local-cluster[2,1,2048]",
                "UPLIFT_MEMORY": "1GB",
                "SPARK_CONF_DIR": str(own),
            },
            **write_world(own, 100_000, 10, customers),
            value_per_conversion=50,
            contact_cost=0.2,
            budget=customers / 50,
        )
        heap = max(map(int, re.findall(r"Pause Full.*M->(\d+)M", (own / "gc.log").read_text())))
        yield f"{customers:,} customers, {heap} MB in the driver's Java heap", run


if __name__ == "__main__":
    print_builds(build_events, build_customers)
