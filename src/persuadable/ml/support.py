"""Finds the customers who are unlike the training rows, for whom a prediction is extrapolation."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from persuadable.ml.encoding import Encoding

SAMPLE_SIZE = 20_000
CUT_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
# A value with this share of the rows has a bin of its own.
MIN_FREQUENT_SHARE = 0.01
# The range extends beyond each extreme by that extreme's distance from this quantile.
TAIL_SHARE = 0.05
MAX_PAIRED_FEATURES = 32
# A cell is unsupported if it has fewer training rows than MIN_TRAINING_ROWS, and its share of
# the audience is over MAX_SHARE_RATIO times its share of them.
MIN_TRAINING_ROWS = 200
MAX_SHARE_RATIO = 10
MIN_AUDIENCE_ROWS = 20
MAX_SEARCH_STEPS = 10
LARGEST_VALUE = 1e31


def _iter_feature_values(encoding: Encoding, features: np.ndarray) -> Iterator[np.ndarray]:
    """One vector per feature. A category gives its one-based level, or 0 for any other."""
    start = 0
    for feature in encoding.features:
        columns = features[:, start : start + feature.width]
        start += feature.width
        if feature.levels is not None:
            yield columns @ np.arange(1, feature.width + 1, dtype=np.float32)
        elif feature.column_name.startswith("days_since_"):
            # In weeks, because the shortest gaps depend on the weekday of the as-of time.
            yield np.maximum(np.ceil(columns[:, 0] / 7), 1)
        else:
            yield columns[:, 0]


class Axis(BaseModel):
    """One feature's range and bins. NaN is within the range, and has the last bin."""

    low: float
    high: float
    cut_points: list[float]

    @classmethod
    def from_values(cls, values: np.ndarray, is_category: bool) -> Self:
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(low=-LARGEST_VALUE, high=LARGEST_VALUE, cut_points=[LARGEST_VALUE])
        sample, extremes = known[:SAMPLE_SIZE], np.array([known.min(), known.max()], float)
        distinct, counts = np.unique(sample, return_counts=True)
        cut_points = distinct
        if not is_category:
            extremes += extremes - np.quantile(sample, [TAIL_SHARE, 1 - TAIL_SHARE])
            cut_points = np.quantile(sample, CUT_QUANTILES, method="lower")
        frequent = np.intersect1d(cut_points, distinct[counts >= MIN_FREQUENT_SHARE * len(sample)])
        low, high = extremes.astype(np.float32)
        ends = np.nextafter(np.append(frequent, high), np.float32(np.inf))
        bounds = np.union1d(np.append(cut_points, low), ends)
        return cls(low=low, high=high, cut_points=[*bounds.tolist(), LARGEST_VALUE])

    @property
    def bin_count(self) -> int:
        return len(self.cut_points) + 1

    def assign_bins(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.array(self.cut_points, np.float32), values, "right")


class Support(BaseModel):
    """The ranges of the training rows, and their counts by cell.

    A cell is a bin of one feature, or a bin of each of two.
    """

    # The treated arms of the experiments that the rows came from.
    arms: list[str]
    axes: list[Axis]
    # Each holds one or two indices into `axes`, and has its cells' counts in `counts`.
    projections: list[tuple[int, ...]]
    counts: list[list[int]] = []
    # `counts` is of a sample of these rows.
    row_count: int

    @classmethod
    def from_features(
        cls, arms: list[str], encoding: Encoding, features: np.ndarray, relevance: np.ndarray
    ) -> Self:
        """`relevance` ranks the columns of `features`. Only the most relevant are paired."""
        axes = [
            Axis.from_values(values, feature.levels is not None)
            for feature, values in zip(
                encoding.features, _iter_feature_values(encoding, features), strict=True
            )
        ]
        ranked = np.argsort(-encoding.sum_by_feature(relevance), kind="stable")
        pairs = itertools.combinations(sorted(ranked[:MAX_PAIRED_FEATURES].tolist()), 2)
        projections = [*((index,) for index in range(len(axes))), *pairs]
        support = cls(arms=arms, axes=axes, projections=projections, row_count=len(features))
        counts = support._count_cells(support._assign_bins(encoding, features[:SAMPLE_SIZE]))
        support.counts = [each.ravel().tolist() for each in counts]
        return support

    def _assign_bins(self, encoding: Encoding, features: np.ndarray) -> np.ndarray:
        """An (axis, row) array."""
        values = _iter_feature_values(encoding, features)
        return np.array([a.assign_bins(each) for a, each in zip(self.axes, values, strict=True)])

    def _count_cells(self, bins: np.ndarray) -> Iterator[np.ndarray]:
        for projection in self.projections:
            shape = [self.axes[index].bin_count for index in projection]
            cells = np.ravel_multi_index([bins[index] for index in projection], shape)
            yield np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

    def _compute_share_ratios(self, bins: np.ndarray, audience_size: int) -> Iterator[np.ndarray]:
        """Each cell's share of the audience over its share of the training rows, or 0."""
        for stored, counts in zip(self.counts, self._count_cells(bins), strict=True):
            share = (np.reshape(stored, counts.shape) + 1) / min(self.row_count, SAMPLE_SIZE)
            is_judged = (share * self.row_count <= MIN_TRAINING_ROWS) & (
                counts >= MIN_AUDIENCE_ROWS
            )
            yield is_judged * counts / max(audience_size, 1) / share

    def find_sparse_cells(self, encoding: Encoding, audience: np.ndarray) -> SparseCells:
        """`audience` is a random sample of the features of the customers to score.

        One unlike group fills many cells, which also hold some like customers. So each step takes
        only the projection with the highest ratio, and removes its rows. The last takes all.
        """
        bins = self._assign_bins(encoding, audience[self.compute_mask(encoding, audience, [])])
        cells: list[tuple[tuple[int, ...], np.ndarray]] = []
        for step in range(1, MAX_SEARCH_STEPS + 1):
            ratios = zip(
                self.projections, self._compute_share_ratios(bins, len(audience)), strict=True
            )
            ranked = sorted(ratios, key=lambda pair: -pair[1].max())
            found = [
                (key, ratio > MAX_SHARE_RATIO)
                for key, ratio in ranked
                if ratio.max() > MAX_SHARE_RATIO
            ]
            if not found or step == MAX_SEARCH_STEPS:
                return cells + found
            projection, is_sparse = found[0]
            cells.append(found[0])
            bins = bins[:, ~is_sparse[tuple(bins[list(projection)])]]
        return cells

    def compute_mask(
        self, encoding: Encoding, features: np.ndarray, sparse_cells: SparseCells
    ) -> np.ndarray:
        """True for each row that is within every range, and in none of `sparse_cells`."""
        binned_indices = {index for projection, _ in sparse_cells for index in projection}
        is_unlike, bins = np.zeros(len(features), bool), {}
        for index, values in enumerate(_iter_feature_values(encoding, features)):
            axis = self.axes[index]
            is_unlike |= (values < axis.low) | (values > axis.high)
            if index in binned_indices:
                bins[index] = axis.assign_bins(values)
        for projection, is_sparse in sparse_cells:
            is_unlike |= is_sparse[tuple(bins[index] for index in projection)]
        return ~is_unlike


# Projections, each with a mask of its cells.
type SparseCells = Sequence[tuple[tuple[int, ...], np.ndarray]]
