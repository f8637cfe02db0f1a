"""One row per file of the release. It exports the gated tables, and records the release."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import open_workspace
from persuadable.operations.publishing import Publisher
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    inputs = dbt.ref("persuadable", "int_uplift__inputs")
    release = dbt.ref("persuadable", "int_uplift__candidate_release")
    gate = dbt.ref("persuadable", "int_uplift__gate")
    calibrators = dbt.ref("persuadable", "int_uplift__calibrators")
    opt_outs = dbt.ref("persuadable", "int_uplift__opt_outs")
    input_checks = dbt.ref("persuadable", "int_uplift__input_checks")
    tables = {}
    tables["scores"] = dbt.ref("persuadable", "uplift_scores")
    tables["propensity"] = dbt.ref("persuadable", "uplift_propensity")
    tables["decisions"] = dbt.ref("persuadable", "uplift_decisions")
    tables["first_experiment"] = dbt.ref("persuadable", "uplift_first_experiment")
    tables["contacts"] = dbt.ref("persuadable", "uplift_contacts")
    publisher = Publisher(open_workspace(warehouse, settings, dbt.this), inputs, release)
    return publisher.publish_release(tables, gate, calibrators, opt_outs, input_checks)
