"""One row per contact: the features that raise their uplift most."""

import functools
from typing import Any

from persuadable.dbt_runtime.campaigns import list_readers
from persuadable.dbt_runtime.decorator import compute_if_changed, dbt_model
from persuadable.store.choice import SelectedModel
from persuadable.uplift.reasons import REASON_SCHEMA, create_explainer
from persuadable.uplift.scoring import apply_scorers
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    uplift_model = dbt.ref("persuadable", "int_uplift__uplift_model")
    population = dbt.ref("persuadable", "int_uplift__scoring_population")
    decisions = dbt.ref("persuadable", "int_uplift__candidate_decisions")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    signs = {r.settings.name: r.settings.outcome_sign for r in list_readers(warehouse, settings)}
    selected = warehouse.read_records(uplift_model, SelectedModel)
    if not (versions := [each.version for each in selected if each.version]):
        return REASON_SCHEMA.empty_table()
    contacts = (
        f"select population.*, campaign, arm from ({warehouse.to_sql(population)}) as population "
        f"inner join ({warehouse.to_sql(decisions)}) using (customer_id) where decision = 'contact'"
    )

    def explain() -> Any:
        explainers = [create_explainer(each, signs[each.campaign]) for each in versions]
        explain_batch = functools.partial(apply_scorers, explainers)
        return warehouse.map_batches(contacts, explain_batch, REASON_SCHEMA)

    values = f"{signs} {[each.served_fit for each in versions]}"
    return compute_if_changed(dbt, warehouse, explain, contacts, values=values)
