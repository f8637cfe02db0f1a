"""One row per campaign and month, quarter or whole period: what it cost, and what it earned."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.returns import build_returns_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    aggregates = dbt.ref("persuadable", "int_uplift__send_aggregates")
    holdout = dbt.ref("persuadable", "int_uplift__holdout_aggregates")
    results = dbt.ref("persuadable", "uplift_experiment_results")
    invalid = warehouse.read_arrow(warehouse.filter(results, "verdict = 'invalid'"))
    return build_returns_table(
        warehouse.read_arrow(warehouse.filter(aggregates, "grain = 'arm'")),
        warehouse.read_arrow(warehouse.filter(aggregates, "grain = 'measure'")),
        warehouse.read_arrow(warehouse.filter(holdout, "measure <> 'breaches'")),
        set(invalid["experiment_id"].to_pylist()),
    )
