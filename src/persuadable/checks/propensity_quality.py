"""The model_quality check of the propensity model."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from persuadable.checks.model_quality import CHECK_NAME, check_availability
from persuadable.checks.results import CheckResult
from persuadable.propensity.evaluation import PropensityTestResult, compute_clustered_z
from persuadable.propensity.model import PropensityModel, fit_platt_scaling
from persuadable.propensity.training import select_split
from persuadable.stats.estimates import Z_95
from persuadable.store.choice import SelectedModel
from persuadable.store.registry import ModelVersion

SUBJECT = "propensity"
# The non-inferiority margin. With a million test rows, equally good fits differ significantly.
MAX_LOSS_RATIO = 1.01


def _check_test_result(result: PropensityTestResult, max_z: float) -> CheckResult:
    summary = (
        f"AUC {result.auc:.3f} on later weeks, "
        f"against {result.baseline_auc:.3f} for recency and frequency"
    )
    if result.z_against_constant > max_z:
        text = f"The propensity model predicts worse than a constant ({summary})."
        return CheckResult(CHECK_NAME, SUBJECT, result.z_against_constant, max_z, "fail", text)
    is_significant = result.z_against_chance > Z_95
    status, comparison = ("pass", "better") if is_significant else ("warn", "no better")
    text = f"The propensity model ranks customers {comparison} than chance ({summary})."
    return CheckResult(CHECK_NAME, SUBJECT, result.auc, 0.5, status, text)


def _compute_losses(version: ModelVersion, test: pa.Table) -> np.ndarray:
    """Recalibrates on `test`, so that a seasonal change in the base rate has no effect."""
    bought = test["bought"].to_numpy()
    raw_score = PropensityModel.model_validate_json(version.served_fit).predict_raw_score(test)
    return (fit_platt_scaling(raw_score, bought).transform(raw_score) - bought) ** 2


def _compare_with_baseline(
    version: ModelVersion, baseline: ModelVersion, test: pa.Table, max_z: float
) -> CheckResult:
    excess_loss = _compute_losses(version, test) - MAX_LOSS_RATIO * _compute_losses(baseline, test)
    z_score = compute_clustered_z(excess_loss, test)
    status, verb = ("fail", "is") if z_score > max_z else ("pass", "is not")
    text = (
        f"{version.model_version} {verb} clearly worse than the published "
        f"{baseline.model_version} (z = {z_score:.1f})."
    )
    subject = f"{SUBJECT} against the published model"
    return CheckResult(CHECK_NAME, subject, z_score, max_z, status, text)


def check_propensity_quality(
    selected: SelectedModel,
    load_version: Callable[[str], ModelVersion],
    read_rows: Callable[[], pa.Table],
    max_z: float,
) -> list[CheckResult]:
    """`load_version` and `read_rows` are called only if `selected` has a `baseline_version`."""
    results = check_availability("propensity", selected)
    if (version := selected.version) is None:
        return results
    (test_result,) = version.parse_evaluation("quality", PropensityTestResult)
    results.append(_check_test_result(test_result, max_z))
    if selected.baseline_version:
        baseline, test = load_version(selected.baseline_version), select_split(read_rows(), "test")
        results.append(_compare_with_baseline(version, baseline, test, max_z))
    return results
