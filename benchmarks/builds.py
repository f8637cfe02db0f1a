"""Whole builds: of inputs in awkward shapes, and of an empty project.

builds.py [JOB ...]
"""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import Builds, Run, build, create_host, create_project, print_builds
from inputs import ECONOMICS, write_events


def build_event_shapes(directory: Path) -> Builds:
    write_events(log := directory / "events.parquet", 200_000, weeks=24)
    yield "10M events, Parquet", build(directory / "parquet", events={"file": log})
    long_id = "md5(customer_id)::uuid::varchar"
    bot = "if(hash(occurred_at) % 10 = 0, 'bot', customer_id)"
    changes = {
        "csv": "*",
        "long_ids.parquet": f"* replace ({long_id} as customer_id), uuid()::varchar as event_id",
        "bot.parquet": f"* replace ({bot} as customer_id)",
    }
    for name, columns in changes.items():
        duckdb.sql(f"copy (select {columns} from '{log}') to '{directory}/events.{name}'")
        yield (
            f"10M events, {name}",
            build(directory / name, events={"file": directory / f"events.{name}"}),
        )
    host = create_host(directory / "host", log)
    yield "10M events, ref", build(directory / "host", *host, events={"ref": "own"})


def build_experiment_shapes(directory: Path) -> Builds:
    random, size = np.random.default_rng(0), 200_000

    def build_experiment(
        label: str, width: int = 10, arms: int = 2, **columns: np.ndarray
    ) -> tuple[str, Run]:
        x, arm = random.normal(size=(size, width)), random.integers(0, arms, size)
        chance = 0.1 + 0.05 * (x[:, 0] > 0) + 0.05 * (arm > 0) * (x[:, 1] > 0)
        rows = (
            pd.DataFrame(x)
            .add_prefix("x")
            .assign(
                customer_id=range(size), arm=arm, converted=random.random(size) < chance, **columns
            )
        )
        rows.to_parquet(file := directory / f"{label}.parquet")
        return label, build(
            directory / label, experiment={"file": file, "features": "x*"}, **ECONOMICS
        )

    yield build_experiment("200,000 customers, 10 features")
    yield build_experiment("500 features", width=500)
    yield build_experiment("8 arms", arms=8)
    yield build_experiment("200 experiments", experiment_id=random.integers(0, 200, size))
    yield build_experiment(
        "100,000 categories", x_shop=np.char.add("s", random.integers(0, 100_000, size).astype(str))
    )


def build_empty(directory: Path) -> Builds:
    """A second build finds the project already parsed."""
    empty = create_project(directory, "select 1 as one")
    for turn in ("first", "second"):
        yield f"An empty project, {turn} build", build(directory, *empty)


if __name__ == "__main__":
    print_builds(build_empty, build_event_shapes, build_experiment_shapes)
