"""Measures how each feature differs between the arms, and whether it leaks the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from persuadable.experiment.totals import ArmTotals, ProbabilitySums, sort_control_first
from persuadable.records import group_by
from persuadable.stats.balance import ContingencyTable, measure_imbalance
from persuadable.stats.bins import MISSING_BIN

# The bin test and the trend test.
TESTS_PER_FEATURE = 2


@dataclass(frozen=True, kw_only=True)
class BinCounts(ProbabilitySums):
    """One bin of one feature in one arm."""

    feature: str
    kind: str
    bin: int
    label: str
    # Weighted sums of a numeric feature and of its square.
    value_sum: float | None
    value_square_sum: float | None
    # Units with a known outcome, and those of them that converted.
    outcome_count: float
    buyer_count: float | None


@dataclass(frozen=True)
class FeatureBalance:
    """A row of `uplift_balance`."""

    experiment_id: str
    feature: str
    # Bonferroni-corrected for the experiment's features.
    p_value: float
    distance: float
    standardised_difference: float | None
    leaking_bin: str
    leak_size: float


def _compute_standardised_difference(
    weight: np.ndarray, total: np.ndarray, square_total: np.ndarray
) -> float:
    """The largest difference of an arm's mean from arm 0's, in pooled standard deviations."""
    mean = total / np.maximum(weight, 1e-9)
    variance = np.maximum(square_total / np.maximum(weight, 1e-9) - mean**2, 0)
    pooled_deviation = np.sqrt((variance[1:] + variance[0]) / 2)
    differences = (mean[1:] - mean[0]) / np.maximum(pooled_deviation, 1e-9)
    return float(differences[np.abs(differences).argmax()])


def _find_leak(
    labels: list[str], outcome_count: np.ndarray, buyer_count: np.ndarray
) -> tuple[str, float]:
    """The bin with a constant outcome where the overall rate predicts the most exceptions."""
    rate = buyer_count.sum() / max(outcome_count.sum(), 1)
    exception_rate = np.select([buyer_count == 0, buyer_count == outcome_count], [rate, 1 - rate])
    expected_exceptions = outcome_count * exception_rate
    index = int(expected_exceptions.argmax())
    quantifier = "no one" if buyer_count[index] == 0 else "everyone"
    description = f'{quantifier} converted where it is "{labels[index]}"'
    return description, float(expected_exceptions[index])


def _measure_feature(
    rows: list[BinCounts], arms: list[ArmTotals], feature_count: int
) -> FeatureBalance:
    labels = dict(sorted((row.bin, row.label) for row in rows))
    bins, arm_names = list(labels), [arm.arm for arm in arms]
    cells = [bins.index(row.bin) for row in rows], [arm_names.index(row.arm) for row in rows]

    def sum_by_cell(values: Sequence[float | None]) -> np.ndarray:
        sums = np.zeros((len(bins), len(arms)))
        np.add.at(sums, cells, [value or 0 for value in values])
        return sums

    columns = zip(*(row.contingency_sums for row in rows), strict=True)
    table = ContingencyTable(*map(sum_by_cell, columns))
    is_ordered = (np.array(bins) > MISSING_BIN) & (rows[0].kind == "number")
    p_value, distance = measure_imbalance(table, is_ordered, arms[0].has_own_probability)
    standardised_difference = None
    if is_ordered.any():
        standardised_difference = _compute_standardised_difference(
            table.inverse_p[is_ordered].sum(axis=0),
            sum_by_cell([row.value_sum for row in rows])[is_ordered].sum(axis=0),
            sum_by_cell([row.value_square_sum for row in rows])[is_ordered].sum(axis=0),
        )
    leaking_bin, leak_size = _find_leak(
        list(labels.values()),
        sum_by_cell([row.outcome_count for row in rows]).sum(axis=1),
        sum_by_cell([row.buyer_count for row in rows]).sum(axis=1),
    )
    return FeatureBalance(
        experiment_id=rows[0].experiment_id,
        feature=rows[0].feature,
        p_value=min(1.0, TESTS_PER_FEATURE * feature_count * p_value),
        distance=distance,
        standardised_difference=standardised_difference,
        leaking_bin=leaking_bin,
        leak_size=leak_size,
    )


def compute_balance(
    bin_counts: Sequence[BinCounts], arm_totals: Sequence[ArmTotals]
) -> list[FeatureBalance]:
    """One row per feature of each experiment that has at least two non-empty arms."""
    arms_by_experiment = group_by(arm_totals, lambda arm: arm.experiment_id)
    balance = []
    for experiment_id, counts in group_by(bin_counts, lambda row: row.experiment_id).items():
        arms = sort_control_first(a for a in arms_by_experiment[experiment_id] if a.unit_count)
        if len(arms) > 1:
            features = group_by(counts, lambda row: row.feature)
            balance += [_measure_feature(rows, arms, len(features)) for rows in features.values()]
    return balance
