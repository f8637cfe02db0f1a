"""One row per calibrator of the propensity model, with the time from which it applies."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import read_settings, read_thresholds
from persuadable.propensity.calibration import Calibrator, StoredCalibrator, compute_calibrators
from persuadable.records import to_table
from persuadable.store.choice import SelectedModel
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    histogram = dbt.ref("persuadable", "int_uplift__score_histogram")
    coverage = dbt.ref("persuadable", "int_uplift__event_coverage")
    thresholds = dbt.ref("persuadable", "int_uplift__check_thresholds")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    stored = dbt.source("uplift_state", "calibrators")
    calibrators = compute_calibrators(
        warehouse.read_record(propensity_model, SelectedModel),
        warehouse.read_records(stored, StoredCalibrator),
        warehouse.read_arrow(warehouse.filter(histogram, "grain = 'band'")),
        warehouse.read_value(coverage, "as_of"),
        read_thresholds(warehouse, thresholds)["calibration_drift"].require("warn"),
        read_settings(warehouse, settings).outcome_days,
    )
    return to_table(calibrators, Calibrator)
