"""The model_quality check of the uplift model."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa

from persuadable.checks.model_quality import CHECK_NAME, check_availability
from persuadable.checks.results import CheckResult
from persuadable.ml.dataset import ExperimentDataset
from persuadable.stats.ordering import sort_assignments
from persuadable.store.choice import SelectedModel
from persuadable.store.registry import ModelVersion
from persuadable.uplift.model_arms import get_excluded_arms
from persuadable.uplift.tables import ArmQuality
from persuadable.uplift.training import UpliftRun, load_evaluation_model


def _check_arm(quality: ArmQuality, max_z: float) -> CheckResult:
    arm, z_score = quality.arm, quality.z_against_constant
    if z_score > max_z:
        text = f'The model for "{arm}" predicts worse than a constant (z = {z_score:.1f}).'
        return CheckResult(CHECK_NAME, arm, z_score, max_z, "fail", text)
    status, comparison = (
        ("pass", "better") if (quality.qini_ci_low or 0) > 0 else ("warn", "no better")
    )
    text = (
        f'The model for "{arm}" ranks customers {comparison} than chance '
        f"(Qini {quality.qini:.4f}, from {quality.qini_ci_low:.4f} to {quality.qini_ci_high:.4f}, "
        f"on {quality.test_count:,} held-out customers)."
    )
    return CheckResult(CHECK_NAME, arm, quality.qini, 0, status, text)


def _check_leakage(version: ModelVersion, baseline: ModelVersion, has_ids: bool) -> str | None:
    """Why `baseline` may have been trained on this build's test rows, or None."""
    if json.loads(version.recipe)["seed"] != json.loads(baseline.recipe)["seed"]:
        return "it was split by another seed, and so has seen them"
    if not has_ids and version.data_fingerprint != baseline.data_fingerprint:
        return "without customer ids there is no telling whether it has seen them"
    return None


def _compare_with_baseline(
    version: ModelVersion, baseline: ModelVersion, rows: pa.Table, max_z: float
) -> Iterator[CheckResult]:
    """Compares the evaluation fits, because the served fits were trained on the test rows."""
    model, baseline_model = load_evaluation_model(version), load_evaluation_model(baseline)
    test_rows = sort_assignments(rows.filter(rows["is_test"]))
    for arm in (arm for arm in model.arms if arm in baseline_model.arms):
        test, baseline_test = (
            ExperimentDataset.from_table(test_rows, each.encoding, [arm]).select_comparison(1)
            for each in (model, baseline_model)
        )
        prediction = model.predict(test.inputs.features)
        baseline_uplift = baseline_model.predict(baseline_test.inputs.features).uplift[arm]
        target = replace(test, inputs=prediction.inputs).compute_pseudo_outcome()
        excess_loss = (target - prediction.uplift[arm]) ** 2 - (target - baseline_uplift) ** 2
        z_score = test.compute_z_score(excess_loss)
        status, verb = ("fail", "is") if z_score > max_z else ("pass", "is not")
        text = (
            f'For "{arm}", {version.model_version} {verb} clearly worse than the published '
            f"{baseline.model_version} (z = {z_score:.1f})."
        )
        subject = f"{arm} against the published model"
        yield CheckResult(CHECK_NAME, subject, z_score, max_z, status, text)


def check_uplift_quality(
    selected: SelectedModel,
    run: UpliftRun,
    load_version: Callable[[str], ModelVersion],
    read_rows: Callable[[], pa.Table],
    max_z: float,
) -> list[CheckResult]:
    """`load_version` and `read_rows` are called only if `selected` has a `baseline_version`."""
    results = check_availability("uplift", selected)
    if (version := selected.version) is None:
        return results
    for arm, reason in get_excluded_arms(version).items():
        text = f"This arm has no scores. {reason}"
        results.append(CheckResult(CHECK_NAME, arm, None, None, "warn", text))
    results += [_check_arm(each, max_z) for each in version.parse_evaluation("quality", ArmQuality)]
    if selected.baseline_version is None:
        return results
    baseline = load_version(selected.baseline_version)
    if leakage := _check_leakage(version, baseline, run.experiment_has_customer_id):
        text = f"{baseline.model_version} cannot be compared on the held-out customers: {leakage}."
        subject = "against the published model"
        return [*results, CheckResult(CHECK_NAME, subject, None, max_z, "skipped", text)]
    return [*results, *_compare_with_baseline(version, baseline, read_rows(), max_z)]
