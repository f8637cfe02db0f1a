"""Each stage, and a whole daily build, beside the peers on the same generated inputs.

speed.py [--repeats N] [JOB ...], where the jobs are listed in JOBS. A stage's time
is that of its dbt models, from the file on.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from event_logs import (
    time_campaigns,
    time_daily,
    time_first_builds,
    time_large_daily,
    time_log_shapes,
)
from harness import RELEASED_ROOT, Timing, build, run_peer
from inputs import ECONOMICS, get_hillstrom_input, write_world

TO_SCORES = "inputs duplicate_customers uplift_predictions scores"
TO_PSI = "inputs duplicate_customers bin_counts feature_drift"
TO_READOUT = (
    "inputs experiment arm_labels assignments experiments readout_plan metric_aggregates "
    "experiment_results"
)


def time_fit(directory: Path, size: int = 100_000, width: int = 30) -> Iterator[Timing]:
    product_run = build(
        directory, "--select", "+int_uplift__uplift_model", **write_world(directory, size, width)
    )
    peer_run = run_peer("peer_learners.py", directory, "econml_forest")
    yield (
        f"fit {size:,} x {width}",
        "EconML",
        product_run.details["uplift_model"],
        peer_run.details["econml_forest"]["seconds"],
        product_run.peak_megabytes,
        peer_run.peak_megabytes,
    )


def time_large_fit(directory: Path) -> Iterator[Timing]:
    yield from time_fit(directory, 1_000_000, 50)


def time_score(directory: Path) -> Iterator[Timing]:
    product_run = build(directory, **write_world(directory, 100_000, 30, 5_000_000))
    peer_run = run_peer(
        "peer_statistics.py", "score", directory / "experiment.parquet", directory / "many.parquet"
    )
    assert (
        pq.read_metadata(directory / "output/uplift_scores.parquet").num_rows
        == peer_run.details["answer"]
    )
    yield (
        "score 5M customers",
        "LightGBM",
        product_run.sum_seconds(TO_SCORES),
        peer_run.details["seconds"],
        product_run.peak_megabytes,
        peer_run.peak_megabytes,
    )


def time_readout(directory: Path) -> Iterator[Timing]:
    random, size = np.random.default_rng(0), 1_000_000
    rows = pd.DataFrame(
        {
            "customer_id": range(size),
            "arm": random.choice(["control", "email"], size),
            "converted": 1 * (random.random(size) < 0.05),
        }
    )
    rows.assign(revenue=rows.converted * random.lognormal(3, 1, size)).to_parquet(
        path := directory / "test.parquet"
    )
    product_run, peer_run = (
        build(directory, experiment={"file": path}),
        run_peer("peer_statistics.py", "readout", path),
    )
    assert np.isclose(
        pd.read_parquet(directory / "output/uplift_experiment_results.parquet").effect[1],
        peer_run.details["answer"],
    )
    yield (
        "readout of 1M with bootstrap",
        "tea-tasting",
        product_run.sum_seconds(TO_READOUT),
        peer_run.details["seconds"],
        product_run.peak_megabytes,
        peer_run.peak_megabytes,
    )


def time_psi(directory: Path) -> Iterator[Timing]:
    """Twelve weeks of values. Ours are one period, since listed features have no weeks."""
    product_run = build(
        directory,
        "--select",
        "+uplift_feature_drift",
        **write_world(directory, 100_000, 50, 3_000_000),
    )
    peer_run = run_peer(
        "peer_statistics.py", "psi", directory / "experiment.parquet", directory / "many.parquet"
    )
    with duckdb.connect(directory / "warehouse.duckdb") as warehouse:
        assert (
            warehouse.sql("select max(psi) from uplift_feature_drift").fetchall()[0][0]
            < 0.1
            > peer_run.details["answer"]
        )
    yield (
        "PSI of 50 x 3M values",
        "Evidently",
        product_run.sum_seconds(TO_PSI),
        peer_run.details["seconds"],
        product_run.peak_megabytes,
        peer_run.peak_megabytes,
    )


def time_hillstrom(directory: Path) -> Iterator[Timing]:
    settings = {"experiment": get_hillstrom_input(), **ECONOMICS}
    for work in ("Hillstrom, first build", "Hillstrom, rerun"):
        product_run = build(directory / "ours", **settings)
        released = build(directory / "released", root=RELEASED_ROOT, **settings)
        yield product_run.compare(work, "0.1.0", released)


# These repeat by adding a day to their log.
DAILY_JOBS = (time_daily, time_large_daily, time_log_shapes, time_campaigns)
JOBS = {
    job.__name__.removeprefix("time_"): job
    for job in (
        *(*DAILY_JOBS, time_first_builds, time_hillstrom),
        *(time_fit, time_large_fit, time_score, time_readout, time_psi),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.jobs:
        timings = []
        for _ in range(1 if JOBS[name] in DAILY_JOBS else arguments.repeats):
            timings += JOBS[name](scratch := Path(tempfile.mkdtemp()))
            shutil.rmtree(scratch)
        table = pd.DataFrame(
            timings, columns=["work", "peer", "our_seconds", "peer_seconds", "our_mb", "peer_mb"]
        )
        medians = table.groupby(["work", "peer"], sort=False).median()
        print(
            medians.assign(speed_up=medians.peer_seconds / medians.our_seconds)
            .round(2)
            .to_string(),
            flush=True,
        )
