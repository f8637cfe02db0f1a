"""Builds `uplift_experiment_results` from sums by arm, metric and bootstrap bucket."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from persuadable.config.settings import Settings
from persuadable.experiment.arms import normalise_label
from persuadable.experiment.costs import RecordedCost, compute_mean_costs
from persuadable.experiment.metrics import ResolvedMetric
from persuadable.experiment.rounding import to_rounded_table
from persuadable.experiment.totals import ArmTotals, sort_control_first
from persuadable.experiment.verdict import (
    ExperimentPlan,
    compute_corrected_alpha,
    compute_information_fraction,
    decide_verdict,
    format_progress,
    format_verdict,
)
from persuadable.records import group_by
from persuadable.stats import estimates
from persuadable.stats.estimates import Effect, Mean
from persuadable.stats.sums import CAPPED_OUTCOME, SUM_COLUMNS, Sums

MIN_BOOTSTRAP_NONZERO_COUNT = 30
# A value is an outlier when it contributes more than this share of its arm's variance.
OUTLIER_VARIANCE_SHARE = 0.25
UNDEFINED_EFFECT = Effect(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class ValidityCheck:
    """The result of a check whose failure makes the arms incomparable."""

    # None applies to every experiment.
    experiment_id: str | None
    check_name: str
    status: str


@dataclass(frozen=True)
class ExperimentResult:
    """A row of `uplift_experiment_results`. NaN is exported as null."""

    experiment_id: str
    arm: str
    metric: str
    treated_count: int
    control_count: int
    treated_mean: float
    control_mean: float
    effect: float
    ci_low: float
    ci_high: float
    p_value: float
    verdict: str
    summary: str
    covariate: str | None
    is_primary: bool
    is_rate: bool
    verdict_alpha: float
    detectable_effect: float
    days_left: float | None
    relative_effect: float
    relative_ci_low: float
    relative_ci_high: float
    bootstrap_ci_low: float
    bootstrap_ci_high: float
    always_valid_ci_low: float
    always_valid_ci_high: float
    cuped_effect: float
    cuped_ci_low: float
    cuped_ci_high: float
    cuped_p_value: float
    cap: float | None
    capped_effect: float
    capped_ci_low: float
    capped_ci_high: float
    capped_p_value: float
    revenue_per_dollar: float
    revenue_per_dollar_ci_low: float
    revenue_per_dollar_ci_high: float
    verdict_ci_low: float
    verdict_ci_high: float


@dataclass(frozen=True)
class _ArmSample:
    """One arm's values of one metric."""

    name: str
    sums: Sums
    in_plan_sums: Sums
    resampled_means: np.ndarray
    max_value: float
    # Assigned customers who have no value.
    missing_count: int

    @classmethod
    def from_buckets(cls, arm: ArmTotals, buckets: pd.DataFrame) -> Self:
        values = buckets[SUM_COLUMNS].to_numpy(float, na_value=0)
        sums, in_plan_sums = (
            Sums(**dict(zip(SUM_COLUMNS, rows.sum(axis=0).tolist(), strict=True)))
            for rows in (values, values[buckets.is_in_plan.to_numpy(bool)])
        )
        # Control has its own seed, so that it is resampled independently of the treated arms.
        resampled_means = estimates.bootstrap_means(
            estimates.get_resampling_weights(int(arm.is_control)),
            buckets.bucket.to_numpy(int),
            buckets.y.to_numpy(),
            buckets.d.to_numpy(),
        )
        # A sent list is measured on the contacts and their own control group only.
        is_sent_list = any(buckets.compared_arm)
        missing_count = 0 if is_sent_list else (arm.customer_count or 0) - int(sums.customer_count)
        max_value = buckets.largest.max()
        return cls(arm.arm, sums, in_plan_sums, resampled_means, max_value, missing_count)


def _generate_caveats(
    treated: _ArmSample, control: _ArmSample, metric: ResolvedMetric
) -> Iterator[str]:
    min_nonzero_count = min(treated.sums.nonzero_count, control.sums.nonzero_count)
    if not metric.is_rate and min_nonzero_count < MIN_BOOTSTRAP_NONZERO_COUNT:
        yield (
            f"An arm has under {MIN_BOOTSTRAP_NONZERO_COUNT} non-zero values, "
            "so intervals run narrow."
        )
    elif metric.cap is not None and not metric.denominator:
        arm = max((treated, control), key=lambda sample: sample.max_value)
        mean = Mean.from_sums(arm.sums)
        influence = (arm.max_value - mean.value) / arm.sums.customer_count
        if arm.max_value > metric.cap and influence**2 > OUTLIER_VARIANCE_SHARE * mean.variance:
            yield (
                f"One outlier, {arm.max_value:,.10g}, widens the plain interval. "
                f"capped_effect limits values to {metric.cap:,.7g}."
            )
    if missing_count := treated.missing_count + control.missing_count:
        yield f"{missing_count:,} customers have no value for this metric yet, and are left out."


def _format_failure(checks: list[ValidityCheck]) -> str | None:
    names = sorted({check.check_name for check in checks if check.status == "fail"})
    return (
        f"invalid: {' and '.join(names)} failed, so the arms cannot be compared." if names else None
    )


def _build_pending_result(
    arm: str, metric: ResolvedMetric, plan: ExperimentPlan, checks: list[ValidityCheck]
) -> ExperimentResult:
    """For an arm or a control group whose outcome windows are all open."""
    failure = _format_failure(checks)
    return replace(
        ExperimentResult(*[None] * len(fields(ExperimentResult))),  # type: ignore[arg-type]
        experiment_id=plan.experiment_id,
        arm=arm,
        metric=metric.metric,
        treated_count=0,
        control_count=0,
        verdict="invalid" if failure else "running",
        summary=failure or format_progress(plan),
        is_primary=metric.is_primary,
        is_rate=metric.is_rate,
        days_left=plan.days_left,
    )


def _compare_arms(
    treated: _ArmSample,
    control: _ArmSample,
    metric: ResolvedMetric,
    plan: ExperimentPlan,
    checks: list[ValidityCheck],
    alpha: float,
    mean_cost: float | None,
) -> ExperimentResult:
    verdict = decide_verdict(treated.in_plan_sums, control.in_plan_sums, metric, plan, alpha)
    if failure := _format_failure(checks):
        sentences = [failure]
    else:
        sentences = [format_verdict(verdict, treated.name, metric, plan)]
        sentences += _generate_caveats(treated, control, metric)
        if not any(check.check_name == "covariate_balance" for check in checks):
            sentences += ["Without features, only the arm sizes could be checked for randomness."]

    sums = treated.sums, control.sums
    treated_mean, control_mean = map(Mean.from_sums, sums)
    effect = Effect.from_means(treated_mean, control_mean)
    cuped = estimates.estimate_cuped_effect(*sums) if metric.covariate else UNDEFINED_EFFECT
    capped = UNDEFINED_EFFECT if metric.cap is None else Effect.from_sums(*sums, CAPPED_OUTCOME)
    interval, cuped_interval, capped_interval = (
        estimate.compute_interval() for estimate in (effect, cuped, capped)
    )
    relative, relative_interval = estimates.estimate_relative_effect(treated_mean, control_mean)
    bootstrap_interval = estimates.compute_percentile_interval(
        treated.resampled_means - control.resampled_means
    )
    always_valid_interval = effect.compute_interval(
        estimates.compute_sequential_critical_value(compute_information_fraction(*sums, plan))
    )
    deciding_effect = (
        verdict.effect if verdict.has_enough_data and not failure else UNDEFINED_EFFECT
    )
    verdict_interval = deciding_effect.compute_interval(verdict.critical_value)
    is_revenue = metric.numerator == "revenue" and metric.denominator is None
    cost = mean_cost if mean_cost and is_revenue and not failure else np.nan
    return ExperimentResult(
        experiment_id=plan.experiment_id,
        arm=treated.name,
        metric=metric.metric,
        treated_count=int(treated.sums.customer_count),
        control_count=int(control.sums.customer_count),
        treated_mean=treated_mean.value,
        control_mean=control_mean.value,
        effect=effect.value,
        ci_low=interval.low,
        ci_high=interval.high,
        p_value=effect.p_value,
        verdict="invalid" if failure else verdict.label,
        summary=" ".join(sentences),
        covariate=metric.covariate,
        is_primary=metric.is_primary,
        is_rate=metric.is_rate,
        verdict_alpha=alpha,
        detectable_effect=verdict.detectable_effect,
        days_left=plan.days_left,
        relative_effect=relative,
        relative_ci_low=relative_interval.low,
        relative_ci_high=relative_interval.high,
        bootstrap_ci_low=bootstrap_interval.low,
        bootstrap_ci_high=bootstrap_interval.high,
        always_valid_ci_low=always_valid_interval.low,
        always_valid_ci_high=always_valid_interval.high,
        cuped_effect=cuped.value,
        cuped_ci_low=cuped_interval.low,
        cuped_ci_high=cuped_interval.high,
        cuped_p_value=cuped.p_value,
        cap=metric.cap,
        capped_effect=capped.value,
        capped_ci_low=capped_interval.low,
        capped_ci_high=capped_interval.high,
        capped_p_value=capped.p_value,
        revenue_per_dollar=effect.value / cost,
        revenue_per_dollar_ci_low=interval.low / cost,
        revenue_per_dollar_ci_high=interval.high / cost,
        verdict_ci_low=verdict_interval.low,
        verdict_ci_high=verdict_interval.high,
    )


def build_results_table(
    aggregates: pa.Table,
    arm_totals: Sequence[ArmTotals],
    metrics: Sequence[ResolvedMetric],
    plans: Sequence[ExperimentPlan],
    validity_checks: Sequence[ValidityCheck],
    recorded_costs: Sequence[RecordedCost],
    settings: Settings,
) -> pa.Table:
    """One row per experiment, metric and treated arm, with the primary metric first.

    `aggregates` has the fields of `Sums` and `largest`, by `experiment_id`, `arm`, `compared_arm`,
    `metric`, `bucket` and `is_in_plan`. `compared_arm` is empty, except in a sent list.
    """
    rows = aggregates.to_pandas()
    keys = ["experiment_id", "metric", "arm", rows.compared_arm.map(normalise_label)]
    buckets = dict(list(rows.groupby(keys)))
    mean_costs = compute_mean_costs(rows, metrics, recorded_costs, settings)
    arms_by_experiment = group_by(arm_totals, lambda arm: arm.experiment_id)

    def find_sample(arm: ArmTotals, metric: ResolvedMetric, compared_arm: str) -> _ArmSample | None:
        key = (arm.experiment_id, metric.metric, arm.arm)
        found = buckets.get((*key, normalise_label(compared_arm)), buckets.get((*key, "")))
        return None if found is None else _ArmSample.from_buckets(arm, found)

    results = []
    for plan in sorted(plans, key=lambda plan: plan.experiment_id):
        control_arm, *arms = sort_control_first(arms_by_experiment[plan.experiment_id])
        checks = [c for c in validity_checks if c.experiment_id in (plan.experiment_id, None)]
        for metric, arm in product(
            sorted(metrics, key=lambda metric: (not metric.is_primary, metric.metric)),
            [arm for arm in arms if arm.customer_count and control_arm.is_control],
        ):
            treated, control = (find_sample(each, metric, arm.arm) for each in (arm, control_arm))
            if treated and control:
                alpha = compute_corrected_alpha(len(arms), len(metrics), metric.is_primary)
                cost = mean_costs.get((plan.experiment_id, normalise_label(arm.arm)))
                results.append(_compare_arms(treated, control, metric, plan, checks, alpha, cost))
            elif plan.open_count:
                results.append(_build_pending_result(arm.arm, metric, plan, checks))
    return to_rounded_table(results, ExperimentResult)
