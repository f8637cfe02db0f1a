"""One row: the propensity model that this build scores with, or why there is none."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import read_settings
from persuadable.propensity.training import (
    PropensityRun,
    SelectedPropensityModel,
    select_propensity_model,
)
from persuadable.records import to_table
from persuadable.stats.features import FeatureSpec
from persuadable.store.registry import ModelRegistry
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    inputs = dbt.ref("persuadable", "int_uplift__inputs")
    coverage = dbt.ref("persuadable", "int_uplift__event_coverage")
    catalog = dbt.ref("persuadable", "int_uplift__feature_catalog")
    examples = dbt.ref("persuadable", "int_uplift__propensity_examples")
    models = dbt.source("uplift_state", "models")
    releases = dbt.source("uplift_state", "releases")
    selected = select_propensity_model(
        ModelRegistry(
            warehouse, models, releases, warehouse.read_value(inputs, "dataset"), "propensity"
        ),
        read_settings(warehouse, settings),
        warehouse.read_record(coverage, PropensityRun),
        warehouse.read_records(catalog, FeatureSpec),
        lambda: warehouse.read_arrow(examples),
    )
    return to_table([selected], SelectedPropensityModel)
