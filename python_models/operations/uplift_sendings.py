"""One row per list that was confirmed as sent, in any data set. It records uplift_sent."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import SettingsRow, open_workspace, read_settings
from persuadable.demo.history import record_sent_list
from persuadable.demo.shop import CustomerType
from persuadable.operations.sendings import record_sendings
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    dbt.ref("persuadable", "uplift_erasure")
    workspace = open_workspace(warehouse, settings, dbt.this)
    row, values = warehouse.read_record(settings, SettingsRow), read_settings(warehouse, settings)
    # A confirmation by itself sets no input, and so looks like the demo. It loads no seeds.
    if row.is_demo and row.complete_selection:
        types = warehouse.read_records(dbt.ref("persuadable", "uplift_demo_types"), CustomerType)
        record_sent_list(workspace, values.demo_customers, types)
    return record_sendings(workspace, values)
