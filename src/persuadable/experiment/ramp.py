"""Tests whether an experiment's split changed over time, which confounds the arms with the date."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from persuadable.experiment.totals import ArmTotals, ProbabilitySums
from persuadable.stats.balance import ContingencyTable, measure_imbalance

HOURS_PER_DAY = 24
# One send lasts at most this long.
MAX_SEND_HOURS = 48
# The test of the days, and the test of their trend.
TEST_COUNT = 2


@dataclass(frozen=True, kw_only=True)
class HourTotals(ProbabilitySums):
    """One arm in one hour, counted from 1970."""

    assigned_hour: int


@dataclass(frozen=True)
class SplitChange:
    p_value: float
    # The control arm's lowest and highest share, over days pooled to a usable size.
    min_control_share: float
    max_control_share: float


def _assign_days(hour: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Zero-based and consecutive. A day begins at the hour farthest from the assignments.

    So a send whose arms were stamped on either side of midnight falls on one day.
    """
    clock = np.arange(HOURS_PER_DAY)
    distance = np.abs((clock[:, None] - clock + 12) % HOURS_PER_DAY - 12)
    density = 0.5**distance @ np.bincount(hour % HOURS_PER_DAY, count, HOURS_PER_DAY)
    return np.unique((hour - density.argmin()) // HOURS_PER_DAY, return_inverse=True)[1]


def measure_split_change(
    hours: Sequence[HourTotals], arms: Sequence[ArmTotals]
) -> SplitChange | None:
    """`arms` has control first. The result is None for a single send."""
    names = [arm.arm for arm in arms if arm.unit_count]
    if not hours or len(names) < 2:
        return None
    hour = np.array([each.assigned_hour for each in hours])
    arm = np.array([names.index(each.arm) for each in hours])
    # A send stamps at least one arm all at once, however long the others take to go out.
    if np.ptp(hour) <= MAX_SEND_HOURS and min(np.ptp(hour[arm == each]) for each in set(arm)) <= 1:
        return None
    values = np.array([each.contingency_sums for each in hours])
    day = _assign_days(hour, values[:, 0])
    sums = np.zeros((day.max() + 1, len(names), values.shape[1]))
    np.add.at(sums, (day, arm), values)
    table = ContingencyTable(*sums.transpose(2, 0, 1))
    p_value, _ = measure_imbalance(table, np.ones(len(sums), bool), arms[0].has_own_probability)
    counts = table.merge_sparse_bins().count
    shares = counts[:, 0] / counts.sum(axis=1)
    return SplitChange(min(1.0, TEST_COUNT * p_value), shares.min(), shares.max())
