"""One row per campaign and list that it could send, with its held-out profit."""

from typing import Any

from persuadable.dbt_runtime.campaigns import map_campaigns
from persuadable.dbt_runtime.decorator import compute_if_changed, dbt_model
from persuadable.dbt_runtime.lists import evaluate_lists
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    scores = dbt.ref("persuadable", "int_uplift__candidate_scores")
    allocations = dbt.ref("persuadable", "int_uplift__allocations")
    models = dbt.ref("persuadable", "int_uplift__uplift_model")
    settings = dbt.ref("persuadable", "stg_uplift__settings")

    def evaluate() -> Any:
        return map_campaigns(
            warehouse, settings, lambda reader: evaluate_lists(reader, scores, allocations, models)
        )

    fits = warehouse.read_columns(models, ["evaluation", "served_fit"]).to_pylist()
    values = f"{fits} {warehouse.read_value(settings, 'json')}"
    return compute_if_changed(dbt, warehouse, evaluate, scores, allocations, values=values)
