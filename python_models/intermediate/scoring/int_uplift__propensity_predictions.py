"""One row per customer and time, with the raw score. Rows are kept under cache_key."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.propensity.scoring import PREDICTION_SCHEMA, create_scorer
from persuadable.store.choice import SelectedModel
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="incremental", incremental_strategy="append")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    features = dbt.ref("persuadable", "int_uplift__event_features")
    # The pre-hook deletes the rows whose cache_key these two no longer list.
    dbt.ref("persuadable", "int_uplift__feature_spine")
    dbt.ref("persuadable", "int_uplift__snapshot_dates")
    version = warehouse.read_record(propensity_model, SelectedModel).version
    is_pending = "(is_scored or is_snapshot)"
    if dbt.is_incremental:
        # As constants, they filter the scan before any feature is derived.
        keys = warehouse.read_arrow(f"select distinct cache_key from {dbt.this}")[0].to_pylist()
        is_pending += "".join(f" and cache_key <> {key}" for key in keys)
    pending = warehouse.filter(features, is_pending)
    return (
        warehouse.map_batches(pending, create_scorer(version), PREDICTION_SCHEMA)
        if version
        else PREDICTION_SCHEMA.empty_table()
    )
