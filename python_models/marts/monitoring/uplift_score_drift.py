"""One row per period and score."""

from typing import Any

from persuadable.checks.score_drift import ScoreDrift, ScoreShare, compute_score_drift
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import read_thresholds
from persuadable.propensity.calibration import Calibrator
from persuadable.records import to_table
from persuadable.store.choice import SelectedModel
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    histogram = dbt.ref("persuadable", "int_uplift__score_histogram")
    uplift_model = dbt.ref("persuadable", "int_uplift__uplift_model")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    calibrators = dbt.ref("persuadable", "int_uplift__calibrators")
    thresholds = dbt.ref("persuadable", "int_uplift__check_thresholds")
    rows = compute_score_drift(
        warehouse.read_records(warehouse.filter(histogram, "grain = 'period'"), ScoreShare),
        warehouse.read_records(uplift_model, SelectedModel)
        + warehouse.read_records(propensity_model, SelectedModel),
        warehouse.read_arrow(warehouse.filter(histogram, "grain = 'band'")),
        warehouse.read_records(calibrators, Calibrator),
        read_thresholds(warehouse, thresholds)["score_drift"].require("warn"),
    )
    return to_table(rows, ScoreDrift)
