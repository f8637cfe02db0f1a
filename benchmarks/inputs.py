"""The generated inputs of the speed benchmarks."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from harness import ROOT
from worlds import World, apply_odds_effect

from persuadable.demo.shop import CustomerType, Traits, draw_customers, simulate_week
from persuadable.records import from_table

ECONOMICS = {"value_per_conversion": 25, "contact_cost": 0.1, "budget": 1_600}


def get_hillstrom_input() -> dict[str, object]:
    """Needs hillstrom.csv in UPLIFT_TEST_DATA."""
    return {
        "file": Path(os.environ["UPLIFT_TEST_DATA"], "hillstrom.csv").resolve(),
        "columns": {"arm": "segment", "converted": "conversion", "revenue": "spend"},
        "control": "No E-Mail",
        "features": ["recency", "history", "mens", "womens", "zip_code", "newbie", "channel"],
    }


def _draw_traits(customers: int) -> Traits:
    types = from_table(pyarrow.csv.read_csv(ROOT / "seeds/uplift_demo_types.csv"), CustomerType)
    return draw_customers(customers, types)


def write_events(path: Path, customers: int, weeks: int = 26) -> None:
    """About 2.1 events for each customer and week."""
    traits = _draw_traits(customers)
    tables = (simulate_week(traits, week) for week in range(weeks))
    with pq.ParquetWriter(path, (first := next(tables)).schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def write_world(directory: Path, size: int, width: int, customers: int = 0) -> dict[str, object]:
    World(
        size,
        width,
        lambda z: apply_odds_effect(
            z[:, 0] + z[:, 1] / 2 - 4, 0.15 + 0.7 * (z[:, 3] > 0.3) - 0.6 * (z[:, 5] > 0)
        ),
    ).write(0, directory)
    scored = directory / "customers.parquet"
    if customers:
        rows = (
            f"select * replace (customer_id || '-' || copy as customer_id) from '{scored}', "
            "range(1000) as copies (copy)"
        )
        duckdb.sql(
            f"{rows} where copy < {customers / 30_000} order by copy limit {customers}"
        ).write_parquet(str(scored := directory / "many.parquet"))
    return {
        "experiment": {"file": directory / "experiment.parquet", "features": ["x*"]},
        "customers": {"file": scored},
    }


def write_campaigns(directory: Path, count: int, customers: int) -> dict[str, object]:
    """The settings of `count` campaigns, each tested on 30,000 of the log's `customers`."""
    traits, random, tables = _draw_traits(customers), np.random.default_rng(0), []
    for number in range(count):
        rows, is_treated = random.choice(customers, 30_000, False), random.random(30_000) < 0.5
        probability = traits["baseline"][rows] + is_treated * traits["uplift"][rows]
        columns = {
            "experiment_id": [f"c{number}"] * len(rows),
            "customer_id": traits["customer_id"][rows],
            "arm": np.where(is_treated, "email", "control"),
            "assigned_at": [datetime(2025, 4, 7) + timedelta(weeks=number)] * len(rows),
            "converted": random.random(len(rows)) < probability,
        }
        tables.append(pa.table(columns))
    directory.mkdir(parents=True)
    pq.write_table(pa.concat_tables(tables), file := directory / "experiment.parquet")
    campaigns = {f"c{number}": {} for number in range(count)}
    return {"experiment": {"file": file}, "campaigns": campaigns, **ECONOMICS}
