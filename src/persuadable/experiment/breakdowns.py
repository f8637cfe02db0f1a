"""The effect by day and by subgroup, with intervals corrected for the number of comparisons."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from persuadable.experiment.metrics import ResolvedMetric
from persuadable.experiment.rounding import to_rounded_table
from persuadable.experiment.verdict import (
    MIN_NONZERO_COUNT,
    ExperimentPlan,
    compute_information_fraction,
)
from persuadable.stats.estimates import ALPHA, Effect, Mean, compute_sequential_critical_value
from persuadable.stats.sums import Sums

OUTCOME_COLUMNS = ["unit_count", "customer_count", "nonzero_count", "y", "d", "yy", "yd", "dd"]


@dataclass(frozen=True)
class CumulativeEffect:
    """A row of `uplift_effect_over_time`."""

    experiment_id: str
    arm: str
    metric: str
    assigned_on: date
    treated_count: int
    control_count: int
    effect: float
    ci_low: float
    ci_high: float
    always_valid_ci_low: float
    always_valid_ci_high: float
    day_effect: float


@dataclass(frozen=True)
class SubgroupEffect:
    """A row of `uplift_subgroups`."""

    experiment_id: str
    arm: str
    metric: str | None
    feature: str
    bin: int
    subgroup: str
    treated_count: int
    control_count: int
    effect: float
    ci_low: float
    ci_high: float
    corrected_ci_low: float
    corrected_ci_high: float
    has_effect: bool
    differs_from_rest: bool


@dataclass(frozen=True)
class _ArmPair:
    """The sums of a treated arm and of control, on the same index."""

    experiment_id: str
    # The metric or the feature.
    group: str
    arm: str
    index: list[tuple[Any, ...]]
    # (index, OUTCOME_COLUMNS) arrays.
    treated: np.ndarray
    control: np.ndarray


def _pair_arms(rows: pd.DataFrame, group_column: str, index: list[str]) -> Iterator[_ArmPair]:
    """A control group serves the arm that its `compared_arm` names, or all if that is empty."""
    keys = ["experiment_id", group_column, "compared_arm", "is_control", "arm"]
    totals = rows.groupby([*keys, *index])[OUTCOME_COLUMNS].sum()
    # A pandas operation for each pair would take far longer than the statistics.
    arms: dict[tuple[Any, ...], dict[tuple[Any, ...], np.ndarray]] = defaultdict(dict)
    for key, sums in zip(totals.index, totals.to_numpy(float), strict=True):
        arms[key[: len(keys)]][key[len(keys) :]] = sums
    controls = {key[:3]: sums for key, sums in arms.items() if key[3]}
    zeros = np.zeros(len(OUTCOME_COLUMNS))
    for (experiment_id, group, compared_arm, is_control, arm), treated in arms.items():
        if not is_control and (control := controls.get((experiment_id, group, compared_arm))):
            union = sorted(treated | control)
            sides = (np.array([side.get(k, zeros) for k in union]) for side in (treated, control))
            yield _ArmPair(experiment_id, group, arm, union, *sides)


def _to_sums(rows: np.ndarray) -> list[Sums]:
    return [Sums(**dict(zip(OUTCOME_COLUMNS, row, strict=True))) for row in rows.tolist()]


def _zip_sums(treated: np.ndarray, control: np.ndarray) -> Iterator[tuple[Sums, Sums]]:
    return zip(_to_sums(treated), _to_sums(control), strict=True)


def build_effect_over_time_table(
    hourly_aggregates: pa.Table, plans: Sequence[ExperimentPlan], timezone: str
) -> pa.Table:
    """The effect among the customers assigned up to each local day.

    `hourly_aggregates` has OUTCOME_COLUMNS by `experiment_id`, `arm`, `is_control`, `compared_arm`,
    `metric` and `assigned_at`.
    """
    rows = hourly_aggregates.to_pandas()
    rows["assigned_on"] = rows.assigned_at.dt.tz_localize("UTC").dt.tz_convert(timezone).dt.date
    daily_counts = rows.groupby(["experiment_id", "metric", "assigned_on"]).customer_count.sum()
    cumulative_counts = daily_counts.groupby(["experiment_id", "metric"]).cumsum().to_dict()
    plans_by_id = {plan.experiment_id: plan for plan in plans}
    effects = []
    for pair in _pair_arms(rows, "metric", ["assigned_on"]):
        for (day,), day_sums, (treated, control) in zip(
            pair.index,
            _zip_sums(pair.treated, pair.control),
            _zip_sums(pair.treated.cumsum(axis=0), pair.control.cumsum(axis=0)),
            strict=True,
        ):
            outcome_count = cumulative_counts[pair.experiment_id, pair.group, day]
            plan = replace(plans_by_id[pair.experiment_id], outcome_count=outcome_count)
            fraction = compute_information_fraction(treated, control, plan)
            effect = Effect.from_sums(treated, control)
            interval = effect.compute_interval()
            always_valid = effect.compute_interval(compute_sequential_critical_value(fraction))
            effects.append(
                CumulativeEffect(
                    experiment_id=pair.experiment_id,
                    arm=pair.arm,
                    metric=pair.group,
                    assigned_on=day,
                    treated_count=int(treated.customer_count),
                    control_count=int(control.customer_count),
                    effect=effect.value,
                    ci_low=interval.low,
                    ci_high=interval.high,
                    always_valid_ci_low=always_valid.low,
                    always_valid_ci_high=always_valid.high,
                    day_effect=Effect.from_sums(*day_sums).value,
                )
            )
    return to_rounded_table(effects, CumulativeEffect)


def _estimate_difference(first: Effect, second: Effect) -> Effect:
    means = (Mean(e.value, e.standard_error**2, e.degrees_of_freedom + 1) for e in (first, second))
    return Effect.from_means(*means)


def _has_enough_data(*arms: Sums) -> bool:
    return all(arm.nonzero_count >= MIN_NONZERO_COUNT for arm in arms)


def _estimate_subgroups(
    pair: _ArmPair, metric: str | None, plan: ExperimentPlan, alpha: float
) -> Iterator[SubgroupEffect]:
    for (bin_number, label), (treated, control), complement in zip(
        pair.index,
        _zip_sums(pair.treated, pair.control),
        _zip_sums(*(side.sum(axis=0) - side for side in (pair.treated, pair.control))),
        strict=True,
    ):
        if not (treated.unit_count and control.unit_count):
            continue
        effect = Effect.from_sums(treated, control)
        if plan.is_final:
            critical_value = effect.compute_critical_value(alpha)
        else:
            fraction = compute_information_fraction(treated, control, plan)
            critical_value = compute_sequential_critical_value(fraction, alpha)
        interval, corrected = effect.compute_interval(), effect.compute_interval(critical_value)
        differs_from_rest = _has_enough_data(treated, control, *complement) and (
            _estimate_difference(effect, Effect.from_sums(*complement)).is_significant(
                critical_value
            )
        )
        yield SubgroupEffect(
            experiment_id=pair.experiment_id,
            arm=pair.arm,
            metric=metric,
            feature=pair.group,
            bin=bin_number,
            subgroup=label,
            treated_count=int(treated.customer_count),
            control_count=int(control.customer_count),
            effect=effect.value,
            ci_low=interval.low,
            ci_high=interval.high,
            corrected_ci_low=corrected.low,
            corrected_ci_high=corrected.high,
            has_effect=_has_enough_data(treated, control) and effect.is_significant(critical_value),
            differs_from_rest=differs_from_rest,
        )


def build_subgroups_table(
    bin_aggregates: pa.Table, metrics: Sequence[ResolvedMetric], plans: Sequence[ExperimentPlan]
) -> pa.Table:
    """The effect on the primary metric in every bin of every feature.

    `bin_aggregates` has `metric_count`, `nonzero_count`, `y`, `d`, `yy`, `yd` and `dd` by
    `experiment_id`, `arm`, `is_control`, `feature`, `bin` and `label`. `metric_count` counts the
    units with a value of the metric.
    """
    rows = bin_aggregates.to_pandas()
    rows = rows[rows.metric_count > 0]
    rows = rows.assign(
        unit_count=rows.metric_count, customer_count=rows.metric_count, compared_arm=""
    )
    pairs = list(_pair_arms(rows, "feature", ["bin", "label"]))
    comparison_counts = Counter(pair.experiment_id for pair in pairs for _ in pair.index)
    primary_metric = next((metric.metric for metric in metrics if metric.is_primary), None)
    plans_by_id = {plan.experiment_id: plan for plan in plans}
    effects: list[SubgroupEffect] = []
    for pair in pairs:
        alpha = ALPHA / comparison_counts[pair.experiment_id]
        effects += _estimate_subgroups(pair, primary_metric, plans_by_id[pair.experiment_id], alpha)
    return to_rounded_table(effects, SubgroupEffect)
