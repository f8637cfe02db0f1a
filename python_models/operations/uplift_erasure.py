"""One row per table or file that lost rows. It prepares the state, and applies uplift_erase."""

from typing import Any

from persuadable.config.parsing import parse_erase_ids
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import open_workspace, read_settings
from persuadable.operations.erasure import erase_customers
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    raw_vars = dbt.ref("persuadable", "stg_uplift__vars")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    workspace = open_workspace(warehouse, settings, dbt.this)
    workspace.prepare_state(read_settings(warehouse, settings).take_over_output)
    # An erasure deletes the row of vars, which holds its ids.
    contexts = warehouse.read_arrow(raw_vars)["context"].to_pylist()
    return erase_customers(workspace, parse_erase_ids(contexts[0]) if contexts else [])
