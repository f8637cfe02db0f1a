"""One row per result of the checks on the models, the event volume and the ledger."""

import functools
from typing import Any

from persuadable.checks.calibration_drift import check_calibration_drift
from persuadable.checks.event_volume import EventCoverage, HourlyEventCounts, check_event_volume
from persuadable.checks.ledger_shortfall import ReleaseProfit, check_ledger_shortfall
from persuadable.checks.propensity_quality import check_propensity_quality
from persuadable.checks.results import CheckResult, set_scope
from persuadable.checks.score_drift import ScoreDrift, check_score_drift
from persuadable.checks.uplift_quality import check_uplift_quality
from persuadable.config.campaigns import PROPENSITY_SCOPE
from persuadable.dbt_runtime.campaigns import list_readers
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import SettingsRow, read_thresholds
from persuadable.propensity.calibration import Calibrator
from persuadable.records import to_table
from persuadable.store.choice import SelectedModel
from persuadable.store.registry import ModelRegistry
from persuadable.uplift.training import UpliftRun
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings_row = dbt.ref("persuadable", "stg_uplift__settings")
    check_thresholds = dbt.ref("persuadable", "int_uplift__check_thresholds")
    status = dbt.ref("persuadable", "int_uplift__build_status")
    coverage = dbt.ref("persuadable", "int_uplift__event_coverage")
    hourly_activity = dbt.ref("persuadable", "int_uplift__hourly_activity")
    uplift_model = dbt.ref("persuadable", "int_uplift__uplift_model")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    experiment_examples = dbt.ref("persuadable", "int_uplift__experiment_examples")
    propensity_examples = dbt.ref("persuadable", "int_uplift__propensity_examples")
    histogram = dbt.ref("persuadable", "int_uplift__score_histogram")
    calibrators = dbt.ref("persuadable", "int_uplift__calibrators")
    score_drift = dbt.ref("persuadable", "uplift_score_drift")
    ledger = dbt.ref("persuadable", "uplift_ledger")
    models = dbt.source("uplift_state", "models")
    releases = dbt.source("uplift_state", "releases")

    settings = warehouse.read_record(settings_row, SettingsRow)
    thresholds = read_thresholds(warehouse, check_thresholds)
    propensity = warehouse.read_record(propensity_model, SelectedModel)
    dataset = warehouse.read_columns(status, ["dataset"])[0][0].as_py()
    load_version = ModelRegistry(
        warehouse, models, releases, dataset, PROPENSITY_SCOPE
    ).load_version
    max_z = thresholds["model_quality"].require("fail")
    propensity_results = [
        *check_propensity_quality(
            propensity, load_version, lambda: warehouse.read_arrow(propensity_examples), max_z
        ),
        *check_calibration_drift(
            propensity,
            warehouse.read_arrow(warehouse.filter(histogram, "grain = 'band'")),
            warehouse.read_records(calibrators, Calibrator),
            thresholds["calibration_drift"].require("warn"),
            settings.outcome_days,
        ),
    ]
    results = [
        *set_scope(PROPENSITY_SCOPE, propensity_results),
        *check_event_volume(
            warehouse.read_records(hourly_activity, HourlyEventCounts),
            warehouse.read_record(coverage, EventCoverage),
            thresholds["event_volume"],
            # An old log is no fault when the build looks back on purpose.
            None if settings.is_demo or settings.as_of else settings.started_at,
        ),
        *check_score_drift(warehouse.read_records(score_drift, ScoreDrift)),
    ]
    for reader in list_readers(warehouse, settings_row):
        closed = reader.read_records(ledger, ReleaseProfit, "status = 'closed'")
        own_results = [check_ledger_shortfall(closed, thresholds["ledger_shortfall"])]
        if reader.settings.has_list:
            own_results += check_uplift_quality(
                reader.read_record(uplift_model, SelectedModel),
                reader.read_record(status, UpliftRun),
                load_version,
                functools.partial(reader.read_arrow, experiment_examples, "is_training_example"),
                max_z,
            )
        results += set_scope(reader.settings.name, own_results)
    return to_table(results, CheckResult)
