"""One row per campaign with a list: the uplift model to score with, or why there is none."""

import functools
from typing import Any

from persuadable.dbt_runtime.campaigns import list_readers
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.records import to_table
from persuadable.stats.features import FeatureSpec, restrict_catalog
from persuadable.store.registry import ModelRegistry
from persuadable.uplift.training import SelectedUpliftModel, UpliftRun, select_uplift_model
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    status = dbt.ref("persuadable", "int_uplift__build_status")
    catalog = dbt.ref("persuadable", "int_uplift__feature_catalog")
    examples = dbt.ref("persuadable", "int_uplift__experiment_examples")
    models = dbt.source("uplift_state", "models")
    releases = dbt.source("uplift_state", "releases")
    features = warehouse.read_records(catalog, FeatureSpec)
    selected = [
        select_uplift_model(
            ModelRegistry(warehouse, models, releases, run.dataset, reader.settings.name),
            reader.settings,
            run,
            restrict_catalog(features, reader.settings.name),
            functools.partial(reader.read_arrow, examples, "is_training_example"),
        )
        for reader in list_readers(warehouse, settings)
        if reader.settings.has_list
        for run in [reader.read_record(status, UpliftRun)]
    ]
    return to_table(selected, SelectedUpliftModel)
