"""The checks of an experiment's randomisation: sample_ratio, covariate_balance and outcome_leak."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from persuadable.checks.results import CheckResult, CheckThreshold
from persuadable.experiment.balance import FeatureBalance
from persuadable.experiment.ramp import HourTotals, measure_split_change
from persuadable.experiment.totals import ArmTotals, sort_control_first
from persuadable.records import group_by
from persuadable.stats.balance import ContingencyTable, compute_sample_ratio_p_value
from persuadable.text import format_p_value

# A significant imbalance up to this distance only warns.
MAX_TOLERATED_DISTANCE = 0.05
# An arm with under this share of its planned size is named as a possible typo.
STRAY_SHARE = 0.1


@dataclass(frozen=True)
class ExperimentCheckResult(CheckResult):
    experiment_id: str


def _check_sample_ratio(arms: list[ArmTotals], warn_at: float, fail_at: float) -> CheckResult:
    name, experiment_id = "sample_ratio", arms[0].experiment_id
    counts = np.array([arm.unit_count for arm in arms], int)
    if len(arms) < 2 or not counts.sum():
        finding = "There is only one arm, so there is no split to check."
        return CheckResult(name, experiment_id, None, None, "skipped", finding)
    has_probabilities = arms[0].has_own_probability
    planned_shares = np.array([arm.planned_share for arm in arms])
    sums_by_arm = np.array([arm.contingency_sums for arm in arms], float)
    table = ContingencyTable(*sums_by_arm.T[:, None, :])
    p_value = compute_sample_ratio_p_value(table, None if has_probabilities else planned_shares)
    status = "fail" if p_value < fail_at else "warn" if p_value < warn_at else "pass"
    if has_probabilities:
        verb = "fit" if status == "pass" else "do not fit"
        finding = f"The arm sizes {verb} the probabilities in the rows ({format_p_value(p_value)})."
    else:
        shares = counts / counts.sum()
        index = int((shares - planned_shares).argmax())
        finding = (
            f'Arm "{arms[index].arm}" holds {shares[index]:.1%} of {counts.sum():,} assignments, '
            f"and the planned split gives it {planned_shares[index]:.1%} "
            f"({format_p_value(p_value)})."
        )
        rarest = (shares / planned_shares).argmin()
        if 0 < shares[rarest] < STRAY_SHARE * planned_shares[rarest]:
            finding += (
                f' Arm "{arms[rarest].arm}" has only {counts[rarest]:,}. If that is a stray label, '
                "mend it or leave it out with `where`."
            )
        if status != "pass":
            finding += " If that split was the plan, set uplift_experiment.split."
    return CheckResult(name, experiment_id, p_value, fail_at, status, finding)


def _check_split_over_time(
    hours: Sequence[HourTotals], arms: list[ArmTotals], fail_at: float
) -> CheckResult | None:
    """A failure of sample_ratio, or None."""
    change = measure_split_change(hours, arms)
    if change is None or change.p_value >= fail_at:
        return None
    finding = (
        f'The split changes over time: "{arms[0].arm}" holds from {change.min_control_share:.0%} '
        f"to {change.max_control_share:.0%} of a day's assignments "
    )
    if arms[0].has_own_probability:
        finding += f"({format_p_value(change.p_value)}), which the rows' probability does not fit."
    else:
        finding += (
            f"({format_p_value(change.p_value)}), so the date would pass for an effect. For a "
            "ramp-up, map uplift_experiment.columns.probability to each row's chance of its arm, "
            "or keep the steady period with `where`."
        )
    subject = arms[0].experiment_id
    return CheckResult("sample_ratio", subject, change.p_value, fail_at, "fail", finding)


def _check_covariate_balance(
    features: list[FeatureBalance], subject_prefix: str, fail_at: float
) -> Iterator[CheckResult]:
    name, experiment_id = "covariate_balance", features[0].experiment_id
    imbalanced = [row for row in features if row.p_value < fail_at]
    for row in imbalanced:
        status = "fail" if row.distance > MAX_TOLERATED_DISTANCE else "warn"
        finding = (
            f'"{row.feature}" differs between the arms of "{experiment_id}" '
            f"(distance {row.distance:.2f}, {format_p_value(row.p_value)})."
        )
        yield CheckResult(name, subject_prefix + row.feature, row.p_value, fail_at, status, finding)
    if not imbalanced:
        min_p_value = min(row.p_value for row in features)
        finding = f"No feature, of {len(features)}, differs between the arms by more than chance."
        yield CheckResult(name, experiment_id, min_p_value, fail_at, "pass", finding)


def _check_outcome_leak(
    features: list[FeatureBalance], subject_prefix: str, warn_at: float
) -> Iterator[CheckResult]:
    name, experiment_id = "outcome_leak", features[0].experiment_id
    leaking = [row for row in features if row.leak_size >= warn_at]
    for row in leaking:
        finding = (
            f'"{row.feature}" gives the outcome away: {row.leaking_bin}, '
            f"though about {row.leak_size:,.0f} were expected to differ."
        )
        subject = subject_prefix + row.feature
        yield CheckResult(name, subject, row.leak_size, warn_at, "warn", finding)
    if not leaking:
        max_leak_size = max(row.leak_size for row in features)
        finding = "No feature gives the outcome away."
        yield CheckResult(name, experiment_id, max_leak_size, warn_at, "pass", finding)


def check_randomisation(
    arm_totals: Sequence[ArmTotals],
    hour_totals: Sequence[HourTotals],
    balance: Sequence[FeatureBalance],
    thresholds: Sequence[CheckThreshold],
) -> list[ExperimentCheckResult]:
    """`thresholds` must include those of the three checks."""
    warn_at = {t.check_name: t.warn_at for t in thresholds if t.warn_at is not None}
    fail_at = {t.check_name: t.fail_at for t in thresholds if t.fail_at is not None}
    experiments = group_by(arm_totals, lambda arm: arm.experiment_id)
    balance_by_experiment = group_by(balance, lambda row: row.experiment_id)
    hours_by_experiment = group_by(hour_totals, lambda row: row.experiment_id)
    training_count = sum(arms[0].is_training for arms in experiments.values())
    all_results = []
    for experiment_id, arms in experiments.items():
        # Bonferroni correction: otherwise one of many past experiments would fail by chance and
        # block every release.
        test_count = training_count if arms[0].is_training else len(experiments)
        sorted_arms, ratio_fail_at = sort_control_first(arms), fail_at["sample_ratio"] / test_count
        hours = hours_by_experiment.get(experiment_id, [])
        results = [
            _check_split_over_time(hours, sorted_arms, ratio_fail_at)
            or _check_sample_ratio(sorted_arms, warn_at["sample_ratio"], ratio_fail_at)
        ]
        if features := balance_by_experiment.get(experiment_id):
            prefix = f"{experiment_id}: " if len(experiments) > 1 else ""
            balance_fail_at = fail_at["covariate_balance"] / test_count
            results += _check_covariate_balance(features, prefix, balance_fail_at)
            results += _check_outcome_leak(features, prefix, warn_at["outcome_leak"])
        all_results += [
            ExperimentCheckResult(**asdict(result), experiment_id=experiment_id)
            for result in results
        ]
    return all_results
