"""One row per scored customer: their campaign, the arm aimed at, the arm drawn, and its chance."""

import functools
from typing import Any

from persuadable.dbt_runtime.campaigns import list_readers
from persuadable.dbt_runtime.decorator import compute_if_changed, dbt_model
from persuadable.dbt_runtime.lists import allocate_lists
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    scores = dbt.ref("persuadable", "int_uplift__candidate_scores")
    models = dbt.ref("persuadable", "int_uplift__uplift_model")
    checks = dbt.ref("persuadable", "int_uplift__checks")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    rows = warehouse.read_columns(checks, ["scope", "status"]).to_pylist()
    failed_scopes = {row["scope"] for row in rows if row["status"] == "fail"}
    readers = [each for each in list_readers(warehouse, settings) if each.settings.has_list]
    # A campaign that is held back must not take customers from one that is not.
    readers = [each for each in readers if each.settings.name not in failed_scopes] or readers
    allocate = functools.partial(allocate_lists, warehouse, readers, scores, models)
    values = "".join(each.settings.model_dump_json() for each in readers)
    return compute_if_changed(dbt, warehouse, allocate, scores, values=values)
