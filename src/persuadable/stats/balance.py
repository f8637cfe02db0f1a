"""Tests whether counts by bin and arm are consistent with the stated randomisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

MIN_EXPECTED_COUNT = 10


@dataclass(frozen=True)
class ContingencyTable:
    """Sums by bin (rows) and arm (columns). `p` is a unit's probability of its own arm."""

    count: np.ndarray
    p: np.ndarray
    p_variance: np.ndarray
    inverse_p: np.ndarray
    inverse_p_squared: np.ndarray
    odds: np.ndarray

    def group_bins(self, membership: np.ndarray) -> Self:
        """`membership` is an indicator matrix of new bins (rows) by current bins (columns)."""
        return type(self)(*(membership @ sums for sums in vars(self).values()))

    def merge_sparse_bins(self) -> Self:
        """Merges adjacent bins until the smallest arm expects MIN_EXPECTED_COUNT units in each."""
        min_share = self.count.sum(axis=0).min() / self.count.sum()
        group_indices, group_index, expected_count = [], 0, 0.0
        for bin_size in self.count.sum(axis=1):
            group_indices.append(group_index)
            expected_count += bin_size * min_share
            if expected_count >= MIN_EXPECTED_COUNT:
                group_index, expected_count = group_index + 1, 0.0
        groups = np.minimum(group_indices, max(group_index - 1, 0))
        return self.group_bins(np.arange(groups.max() + 1)[:, None] == groups)

    def compute_residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed minus expected counts under the units' probabilities, and their variances."""
        if self.count.shape[1] == 2:
            expected = self.p[:, 0] + self.count[:, 1] - self.p[:, 1]
            return (self.count[:, 0] - expected)[:, None], self.p_variance.sum(axis=1)[:, None]
        # With more arms, only the probability of a unit's own arm is known, so each arm's weighted
        # count is compared with the bin's size.
        bin_size = self.count.sum(axis=1)[:, None]
        arm_weight = self.inverse_p_squared.sum(axis=0) / np.maximum(self.inverse_p.sum(axis=0), 1)
        cell_weight = self.inverse_p_squared / np.maximum(self.inverse_p, 1)
        variance = bin_size * (np.where(self.count > 0, cell_weight, arm_weight) - 1)
        # That estimate is far too low when an arm drew few of its low-probability units. A unit in
        # another arm had probability at most 1 - p of this arm, which gives a lower bound.
        lower_bound = self.inverse_p - self.count + self.odds.sum(axis=1)[:, None] - self.odds
        return self.inverse_p - bin_size, np.maximum(variance, lower_bound)


def _compute_z_squared(residual: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return residual**2 / np.maximum(variance, 1e-9)


def _compute_chi_square(count: np.ndarray) -> tuple[float, int]:
    """Pearson's statistic for independence, and its degrees of freedom."""
    count = count[count.sum(axis=1) > 0]
    expected = np.outer(count.sum(axis=1), count.sum(axis=0)) / count.sum()
    degrees_of_freedom = (count.shape[0] - 1) * (count.shape[1] - 1)
    return float(((count - expected) ** 2 / expected).sum()), degrees_of_freedom


def _compute_p_value(chi_square: float, degrees_of_freedom: int) -> float:
    return float(chdtrc(degrees_of_freedom, chi_square)) if degrees_of_freedom else 1.0


def compute_sample_ratio_p_value(
    table: ContingencyTable, planned_shares: np.ndarray | None
) -> float:
    """`table` has one bin. Without `planned_shares`, the units' own probabilities are tested."""
    if planned_shares is None:
        z_squared = _compute_z_squared(*table.compute_residuals())
        return min(1.0, z_squared.size * _compute_p_value(z_squared.max(), 1))
    expected = table.count.sum() * planned_shares
    return _compute_p_value(((table.count[0] - expected) ** 2 / expected).sum(), len(expected) - 1)


def _compute_trend_p_value(table: ContingencyTable, has_probabilities: bool) -> float:
    bin_sizes = table.count.sum(axis=1)
    if np.count_nonzero(bin_sizes) < 2:
        return 1.0
    centred_ranks = np.cumsum(bin_sizes) - bin_sizes / 2 - bin_sizes.sum() / 2
    if has_probabilities:
        residual, variance = table.compute_residuals()
        z_squared = _compute_z_squared(centred_ranks @ residual, centred_ranks**2 @ variance)
        return z_squared.size * _compute_p_value(z_squared.max(), 1)
    arm_sizes = table.count.sum(axis=0)
    between_arm_squares = ((centred_ranks @ table.count) ** 2 / np.maximum(arm_sizes, 1)).sum()
    rank_variance = centred_ranks**2 @ bin_sizes / bin_sizes.sum()
    return _compute_p_value(between_arm_squares / rank_variance, len(arm_sizes) - 1)


def measure_imbalance(
    table: ContingencyTable, is_ordered: np.ndarray, has_probabilities: bool
) -> tuple[float, float]:
    """The smaller p-value of the bin and trend tests, and the largest distance from control.

    Control is arm 0. `is_ordered` selects the bins of the trend test.
    """
    merged = table.merge_sparse_bins()
    bin_count, arm_sizes = len(merged.count), merged.count.sum(axis=0)
    if bin_count < 2:
        return 1.0, 0.0
    if has_probabilities:
        chi_squares = _compute_z_squared(*merged.compute_residuals()).sum(axis=0)
        p_value = len(chi_squares) * _compute_p_value(chi_squares.max(), bin_count)
        squared_distances = [(chi_squares.max() - bin_count) * (1 / np.sort(arm_sizes)[:2]).sum()]
    else:
        p_value = _compute_p_value(*_compute_chi_square(merged.count))
        squared_distances = [
            np.subtract(*_compute_chi_square(merged.count[:, [0, arm]]))
            * (1 / arm_sizes[[0, arm]]).sum()
            for arm in range(1, len(arm_sizes))
        ]
    ordered = table.group_bins(np.eye(len(is_ordered))[is_ordered])
    if ordered.count.sum() and len((ordered := ordered.merge_sparse_bins()).count) > 1:
        p_value = min(p_value, _compute_trend_p_value(ordered, has_probabilities))
    return p_value, float(np.sqrt(max(*squared_distances, 0)))
