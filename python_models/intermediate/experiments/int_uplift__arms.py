"""One row per experiment and planned arm. It stops the build if a setting is wrong."""

import functools
from typing import Any

from persuadable.dbt_runtime.arms import plan_arms
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import read_settings
from persuadable.experiment.arms import MAX_LABELS, ArmLabel, PlannedArm
from persuadable.logs import log_info
from persuadable.operations.loading import LoadResult
from persuadable.records import from_table, to_table
from persuadable.store.registry import ModelRegistry
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    arm_labels = dbt.ref("persuadable", "int_uplift__arm_labels")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    inputs = dbt.ref("persuadable", "int_uplift__inputs")
    models = dbt.source("uplift_state", "models")
    releases = dbt.source("uplift_state", "releases")
    loaded = warehouse.read_record(inputs, LoadResult)
    open_registry = functools.partial(ModelRegistry, warehouse, models, releases, loaded.dataset)
    arms = plan_arms(
        from_table(warehouse.read_arrow(arm_labels, limit=MAX_LABELS + 1), ArmLabel),
        read_settings(warehouse, settings),
        loaded.errors,
        lambda campaign: open_registry(campaign).live_version,
    )
    log_info("Building sessions and features" if loaded.has_events else "Preparing the features")
    return to_table(arms, PlannedArm)
