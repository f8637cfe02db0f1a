"""One row: what each input holds. It loads the sources uplift_inputs, and retracts opt-outs."""

from typing import Any

from persuadable.checks.results import CheckThreshold
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.inputs import load_build_inputs
from persuadable.dbt_runtime.settings import SettingsRow, open_workspace
from persuadable.demo.shop import CustomerType
from persuadable.operations.loading import FeatureDefinition, LoadResult
from persuadable.records import to_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    demo_types = dbt.ref("persuadable", "uplift_demo_types")
    definitions = dbt.ref("persuadable", "uplift_feature_definitions")
    default_rules = dbt.ref("persuadable", "uplift_default_rules")
    dbt.ref("persuadable", "uplift_erasure")
    workspace = open_workspace(warehouse, settings, dbt.this)
    row = warehouse.read_record(settings, SettingsRow)
    result = load_build_inputs(
        workspace,
        row,
        warehouse.read_records(demo_types, CustomerType),
        warehouse.read_records(definitions, FeatureDefinition),
        # The seed is read here, because `dbt run` on the settings alone does not load it.
        warehouse.read_records(default_rules, CheckThreshold),
    )
    return to_table([result], LoadResult)
