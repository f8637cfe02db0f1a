"""The benchmarks on an event log, which has one Parquet file for each day."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from harness import Run, Timing, build, create_host, run_peer
from inputs import write_campaigns, write_events

TO_SESSIONS = (
    "inputs event_days event_types event_cutoff stored_events stored_orders identity_links "
    "duplicate_keys duplicate_events order_lines bucket_keys session_buckets"
)
TO_FEATURES = f"{TO_SESSIONS} hourly_activity event_customers feature_spine feature_totals"
# Each is one daily build, and the median is reported.
NEW_DAY_COUNT = 3
CUSTOMER_COUNT = 368_000
# Long ids, a third of the events logged out, and loads that lag by a minute to three days.
REALISTIC_COLUMNS = """
    * replace (if(hash(occurred_at) % 3 = 0, null, md5(customer_id)::uuid::varchar) as customer_id),
    md5(customer_id || device)::uuid::varchar as anonymous_id,
    uuid()::varchar as event_id,
    occurred_at + to_minutes((4320 ** ((hash(occurred_at, 1) % 1000 / 1e3) ** 4))::int) as loaded_at
"""


@dataclass(frozen=True)
class DailyLog:
    """`path` lacks the last days, which `add_day` adds one at a time."""

    path: Path

    @classmethod
    def create(cls, path: Path, customers: int, weeks: int, columns: str = "*") -> DailyLog:
        path.mkdir(parents=True)
        write_events(whole := path.with_suffix(".parquet"), customers, weeks)
        partitions = path.with_suffix(".days")
        duckdb.sql(
            f"copy (select {columns}, occurred_at::date as day from '{whole}') "
            f"to '{partitions}' (format parquet, partition_by day)"
        )
        whole.unlink()
        for day in sorted(partitions.iterdir())[:-NEW_DAY_COUNT]:
            cls._move_day(day, path)
        return cls(path)

    @staticmethod
    def _move_day(day: Path, path: Path) -> None:
        for file in day.iterdir():
            file.rename(path / f"{day.name.removeprefix('day=')}-{file.name}")
        day.rmdir()

    @property
    def pattern(self) -> Path:
        return self.path / "*.parquet"

    def add_day(self) -> None:
        self._move_day(min(self.path.with_suffix(".days").iterdir()), self.path)


@dataclass(frozen=True)
class Deployment:
    """A project that reads the log from its files, or from a `ref` that is loaded beforehand."""

    directory: Path
    log: DailyLog
    is_ref: bool = False
    settings: dict[str, Any] = field(default_factory=dict)

    def build(self) -> Run:
        if not self.is_ref:
            return build(self.directory, events={"file": self.log.pattern}, **self.settings)
        host = create_host(self.directory, self.log.pattern)
        build(self.directory, *host, "--select", "own", events={"ref": "own"})
        return build(self.directory, *host, "--exclude", "own", events={"ref": "own"})

    def query(self, sql: str) -> Any:
        with duckdb.connect(self.directory / "warehouse.duckdb") as warehouse:
            return warehouse.sql(sql).to_arrow_table()

    def list_snapshot_times(self) -> list[datetime]:
        return sorted(self.query("select as_of from int_uplift__snapshot_dates")[0].to_pylist())

    @property
    def label(self) -> str:
        return "from a ref" if self.is_ref else "from files"


def _run_pipeline(ours: Deployment, library: str, job: str, times: list[datetime]) -> Run:
    """Checks the peer's features against ours. Fitting is not part of a daily job."""
    sample = ours.directory / "sample.txt"
    ids = ours.query(
        "select distinct customer_id from int_uplift__event_features where is_snapshot"
    )
    sample.write_text("\n".join(ids[0].to_pylist()))
    run = run_peer("peer_pipelines.py", library, job, ours.log.path, sample, *map(str, times))
    totals = ours.query(
        "select [sum(visits_28d), sum(orders_28d), sum(products_28d), sum(abandoned_carts_28d)] "
        "from int_uplift__event_features where is_scored"
    )
    # The peers count each purchase row, and we count two at one instant as one order.
    assert np.allclose(run.details["totals"], totals[0][0].as_py(), rtol=1e-4)
    return replace(run, seconds=run.seconds - run.details["fitting_seconds"])


def _compare_first_builds(deployments: list[Deployment], size: str) -> Iterator[Timing]:
    runs = [each.build() for each in deployments]
    peer = _run_pipeline(deployments[0], "polars", "history", deployments[0].list_snapshot_times())
    for deployment, run in zip(deployments, runs, strict=True):
        # The sessions and the features are views, so reading them is part of their cost.
        started = time.perf_counter()
        for stage, models in (("sessions", TO_SESSIONS), ("features", TO_FEATURES)):
            row_count = deployment.query(f"from uplift_{stage}").num_rows
            assert stage == "features" or row_count == peer.details["sessions"]
            seconds = run.sum_seconds(models) + time.perf_counter() - started
            yield replace(run, seconds=seconds).compare(
                f"{size} events to {stage}, {deployment.label}",
                "Polars",
                replace(peer, seconds=peer.details[f"{stage}_seconds"]),
            )


def _compare_daily_builds(deployments: list[Deployment], size: str) -> Iterator[Timing]:
    for _ in range(NEW_DAY_COUNT):
        deployments[0].log.add_day()
        runs = [each.build() for each in deployments]
        times = deployments[0].list_snapshot_times()
        for name, job in (("Polars, whole log", "daily"), ("Polars, last 84 days", "recent")):
            peer = _run_pipeline(deployments[0], "polars", job, times)
            for deployment, run in zip(deployments, runs, strict=True):
                yield run.compare(f"daily build on {size} events, {deployment.label}", name, peer)


def _create_deployments(directory: Path, customers: int, weeks: int) -> list[Deployment]:
    log = DailyLog.create(directory / "events", customers, weeks)
    return [Deployment(directory / "files", log), Deployment(directory / "ref", log, is_ref=True)]


def time_first_builds(directory: Path) -> Iterator[Timing]:
    yield from _compare_first_builds(_create_deployments(directory, CUSTOMER_COUNT, 26), "20M")


def _time_daily_builds(directory: Path, customers: int, weeks: int, size: str) -> Iterator[Timing]:
    deployments = _create_deployments(directory, customers, weeks)
    for each in deployments:
        run = each.build()
        print(
            f"first build on {size}, {each.label}: {run.seconds:.0f} s, {run.peak_megabytes:.0f} MB"
        )
    yield from _compare_daily_builds(deployments, size)


def time_daily(directory: Path) -> Iterator[Timing]:
    return _time_daily_builds(directory, CUSTOMER_COUNT, 26, "20M")


def time_large_daily(directory: Path) -> Iterator[Timing]:
    return _time_daily_builds(directory, 920_000, 52, "100M")


def time_log_shapes(directory: Path) -> Iterator[Timing]:
    """The daily build on other logs, beside our own on the plain 20M events."""

    def deploy(name: str, weeks: int = 26, columns: str = "*", **settings: Any) -> Deployment:
        log = DailyLog.create(directory / name / "events", CUSTOMER_COUNT, weeks, columns)
        (deployment := Deployment(directory / name, log, settings=settings)).build()
        return deployment

    duckdb.sql(
        "select 'c' || range as customer_id, if(range % 2, 'email', 'control') as arm, "
        "timestamp '2025-04-07' + to_seconds(hash(range) % (14 * 86400)) as assigned_at "
        "from range(100000)"
    ).write_parquet(str(experiment := directory / "experiment.parquet"))
    deployments = {
        "plain": deploy("plain"),
        "a realistic log": deploy("realistic", columns=REALISTIC_COLUMNS),
        "arbitrary assignment times": deploy("assigned", experiment={"file": experiment}),
        "twice the history": deploy("doubled", weeks=52),
    }
    for _ in range(NEW_DAY_COUNT):
        for deployment in deployments.values():
            deployment.log.add_day()
        runs = {work: deployment.build() for work, deployment in deployments.items()}
        plain = runs.pop("plain")
        for work, run in runs.items():
            yield run.compare(f"daily build, {work}", "ours, plain log", plain)


def time_campaigns(directory: Path) -> Iterator[Timing]:
    """The daily build on 20M events. Each campaign scores everyone, and has a list."""
    log = DailyLog.create(directory / "events", CUSTOMER_COUNT, 26)
    deployments = [
        Deployment(
            own := directory / str(count), log, settings=write_campaigns(own, count, CUSTOMER_COUNT)
        )
        for count in (1, 10)
    ]
    for deployment in deployments:
        deployment.build()
    for _ in range(NEW_DAY_COUNT):
        log.add_day()
        one, ten = (deployment.build() for deployment in deployments)
        assert len(deployments[1].query("select distinct campaign from uplift_contacts")) == 10
        yield ten.compare("daily build, ten campaigns", "ours, one campaign", one)
