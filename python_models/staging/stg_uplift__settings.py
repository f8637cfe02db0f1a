"""One row: the settings, validated and with their defaults."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import SettingsRow, build_settings_row
from persuadable.records import to_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    raw_vars = dbt.ref("persuadable", "stg_uplift__vars")
    return to_table([build_settings_row(warehouse.read_value(raw_vars, "context"))], SettingsRow)
