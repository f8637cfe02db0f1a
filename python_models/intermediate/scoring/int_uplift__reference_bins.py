"""One row per model, feature and bin, as frozen when the model was trained."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.ml.reference import ReferenceBin, list_reference_bins
from persuadable.records import to_table
from persuadable.store.choice import SelectedModel
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    uplift_model = dbt.ref("persuadable", "int_uplift__uplift_model")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    models = warehouse.read_records(uplift_model, SelectedModel)
    models.append(warehouse.read_record(propensity_model, SelectedModel))
    return to_table(list_reference_bins(models), ReferenceBin)
