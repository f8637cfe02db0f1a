"""In-memory state and simulated training sets, for tests of the trainers without dbt."""

import zlib
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit

from persuadable.config.campaigns import Campaign
from persuadable.config.settings import Settings
from persuadable.ml.dataset import FOLD_COUNT
from persuadable.propensity.training import PropensityRun, select_propensity_model
from persuadable.records import TIMESTAMP, to_table
from persuadable.stats.estimates import BUCKETS
from persuadable.stats.features import FeatureSpec
from persuadable.store.registry import ModelRegistry, ModelVersion
from persuadable.store.state import TABLES
from persuadable.uplift.training import UpliftRun, select_uplift_model
from persuadable.warehouse.duckdb import DuckDBWarehouse

AS_OF = datetime(2025, 3, 24)
FEATURES = ["loyal", "keen", "noise"]
UPLIFT_CATALOG = [FeatureSpec(name, name, "number", "experiment") for name in FEATURES]
PROPENSITY_CATALOG = [
    FeatureSpec("orders_28d", "orders_28d", "number", "events", 28, False, True),
    FeatureSpec(
        "days_since_order_28d", "days_since_order_28d", "number", "events", 28, False, True
    ),
    FeatureSpec("tenure_days", "tenure_days", "number", "events", 0, False, False),
]


def simulate_experiment(
    row_count=4_000, seed=0, treated_share=0.5, effect=lambda rows: 0.2 * (rows.keen > 0)
):
    """`loyal` raises the base rate. By default, treatment adds 0.2 where `keen` is positive."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(row_count, 3)), columns=FEATURES)
    is_treated = random.random(row_count) < treated_share
    rate = 0.25 + 0.15 * (rows.loyal > 0) + is_treated * effect(rows)
    return rows.assign(treatment=is_treated, outcome=1.0 * (random.random(row_count) < rate))


def to_training_set(rows):
    """Adds the columns that SQL supplies to the trainer and the scorer."""
    customer_ids = [f"c{index}" for index in rows.index]
    random = np.random.default_rng(99)
    size = rows.index.max() + 1
    columns = {
        "customer_id": customer_ids,
        "raw_customer_id": customer_ids,
        "hash_key": [zlib.crc32(each.encode()) for each in customer_ids],
        "content_rank": 1,
        "experiment_id": "experiment",
        "arm": rows.get("arm", np.where(rows.treatment, "email", "control")),
        "is_control": ~rows.treatment,
        "probability": rows.get("probability", 0.5),
        "is_test": (random.random(size) < 0.3)[rows.index],
        "fold": random.integers(FOLD_COUNT, size=size)[rows.index],
        "bucket": random.integers(BUCKETS, size=size)[rows.index],
        "is_active": rows.get("is_active", True),
    }
    table = pa.Table.from_pandas(rows.assign(**columns), preserve_index=False)
    return add_population_columns(table)


def add_population_columns(table):
    """Every customer is eligible, and has no value of their own."""
    table = table.append_column("reason_0", pa.nulls(len(table), pa.string()))
    table = table.append_column("is_in_holdout", pa.repeat(False, len(table)))
    return table.append_column("customer_value_per_conversion", pa.nulls(len(table), pa.float64()))


def simulate_snapshots(seed=0, customer_count=500, slope=0.8):
    """Six weeks, in which `slope` is the effect of `orders_28d` on the log odds of buying."""
    random = np.random.default_rng(seed)
    roles = np.repeat(["train"] * 3 + ["calibrate", "test", "test"], customer_count)
    week, customer = np.divmod(np.arange(len(roles)), customer_count)
    orders = random.poisson(1, len(roles)).astype(float)
    return pa.table(
        {
            "customer_id": customer.astype(str),
            "hash_key": customer,
            "as_of": pa.array([AS_OF - timedelta(weeks=7 - int(each)) for each in week], TIMESTAMP),
            "role": roles,
            "orders_28d": orders,
            "days_since_order_28d": pa.array(random.uniform(0, 28, len(roles)), mask=orders == 0),
            "tenure_days": 7.0 * week,
            "bought": 1 * (random.random(len(roles)) < expit(slope * (orders - 1) - 1)),
            "cache_key": week,
        }
        | dict.fromkeys(["is_active", "is_snapshot", "is_scored"], week >= 0)
    )


class MemoryState:
    """The `models` and `releases` tables, and the two trainers on top of them."""

    def __init__(self):
        self.warehouse = DuckDBWarehouse.open_in_memory()
        self.release_count = 0
        for name in ("models", "releases"):
            self.warehouse.create(name, TABLES[name])

    def get_registry(self, campaign, dataset="shop"):
        queries = ("select * from models", "select * from releases")
        return ModelRegistry(self.warehouse, *queries, dataset, campaign)

    def select_uplift(self, rows, run=None, catalog=UPLIFT_CATALOG, **settings):
        """`run` overrides fields of the `UpliftRun`. With `rows=None`, reading the rows fails."""
        run = create_run(**(run or {}))
        return select_uplift_model(
            self.get_registry("default", run.dataset),
            Campaign(**({"learner": "two_model"} | settings)),
            run,
            catalog,
            lambda: to_training_set(rows),
        )

    def select_propensity(self, rows, as_of=AS_OF, reason=None, **settings):
        return select_propensity_model(
            self.get_registry("propensity"),
            Settings(**settings),
            PropensityRun(as_of, reason, 28),
            PROPENSITY_CATALOG,
            lambda: rows,
        )

    def store(self, selected):
        if selected.is_new:
            self.warehouse.append("models", to_table([selected.version], ModelVersion))
        return selected

    def release(self, selected):
        self.release_count += 1
        row = {
            "dataset": selected.dataset,
            "campaign": selected.campaign,
            "created_at": AS_OF,
            "release_number": self.release_count,
            f"{selected.kind}_version": selected.model_version,
        }
        self.warehouse.append("releases", pa.Table.from_pylist([row], TABLES["releases"]))
        return self.store(selected)


def create_run(**overrides):
    return replace(UpliftRun("shop", AS_OF, None, 4_000, 500_000, True), **overrides)
