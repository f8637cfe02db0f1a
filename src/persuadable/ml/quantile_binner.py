"""Maps each column to quantile indices, which are invariant to skew and outliers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from persuadable.ml.inputs import ColumnKey, ModelInput
from persuadable.ml.predictors import Lookup, find_bins

QUANTILE_COUNT = 128
SAMPLE_SIZE = 30_000
BLOCK_ROW_COUNT = 25_000
QUANTILE_MIDPOINTS = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
NORMAL_SCORES = ndtri(QUANTILE_MIDPOINTS)


@dataclass(frozen=True)
class QuantileBinner:
    """NaN is in the lowest bin. Tied values get the quantile of their mid-rank.

    A `column` argument is an index into `keys`, `edges`, `bin_quantiles` and axis 1 of `quantiles`.
    """

    keys: list[ColumnKey]
    edges: list[np.ndarray]
    bin_quantiles: list[np.ndarray]
    # The quantile index of each training row and column.
    quantiles: np.ndarray

    @classmethod
    def from_inputs(cls, inputs: ModelInput, keys: Sequence[ColumnKey]) -> Self:
        edges, bin_quantiles = [], []
        quantiles = np.empty((len(inputs), len(keys)), np.uint8, order="F")
        for column, values in enumerate(map(inputs.get_column, keys)):
            sample = np.nan_to_num(values[:SAMPLE_SIZE], nan=-3e38)
            distinct, counts = np.unique(sample, return_counts=True)
            mid_ranks = np.cumsum(counts) - counts / 2
            quantile = (QUANTILE_COUNT * mid_ranks / counts.sum()).astype(np.uint8)
            is_first = np.diff(quantile, prepend=-1) > 0
            edges.append(distinct[is_first][1:])
            bin_quantiles.append(quantile[is_first])
            quantiles[:, column] = bin_quantiles[-1][find_bins(values, edges[-1])]
        return cls(list(keys), edges, bin_quantiles, quantiles)

    def concat(self, other: Self) -> Self:
        """Appends the columns of `other`, which has the same rows."""
        return type(self)(
            self.keys + other.keys,
            self.edges + other.edges,
            self.bin_quantiles + other.bin_quantiles,
            np.asfortranarray(np.hstack([self.quantiles, other.quantiles])),
        )

    def select_rows(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        return replace(self, quantiles=self.quantiles.T.compress(mask, axis=1).T)

    def create_lookup(self, column: int, quantile_values: np.ndarray) -> Lookup:
        values = quantile_values[self.bin_quantiles[column]]
        edges = self.edges[column]
        return Lookup(feature=self.keys[column], edges=edges.tolist(), values=values.tolist())

    def compute_relevance(self, outcome: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Each column's shrunk sum of squares of `outcome` between its octiles."""
        residual = weight * (outcome - np.average(outcome, weights=weight))
        octiles = self.quantiles // (QUANTILE_COUNT // 8)
        return np.array(
            [
                (np.bincount(octile, residual) ** 2 / (np.bincount(octile) + 10)).sum()
                for octile in octiles.T
            ]
        )


class QuantileAccumulator:
    """Sums per-row vectors by column and quantile, as products with sparse indicator matrices."""

    def __init__(self, binner: QuantileBinner) -> None:
        row_count, width = binner.quantiles.shape
        first_cells = QUANTILE_COUNT * np.arange(width, dtype=np.int32)
        # The blocks share their values, which halves their memory.
        ones = np.ones(min(row_count, BLOCK_ROW_COUNT) * width, np.float32)
        self._blocks = []
        for start in range(0, row_count, BLOCK_ROW_COUNT):
            rows = slice(start, start + BLOCK_ROW_COUNT)
            cells = (binner.quantiles[rows] + first_cells).ravel("C")
            offsets = np.arange(0, len(cells) + 1, width, dtype=np.int32)
            shape = QUANTILE_COUNT * width, len(offsets) - 1
            self._blocks.append(
                (rows, sparse.csc_array((ones[: len(cells)], cells, offsets), shape))
            )

    def sum_vectors(self, *vectors: np.ndarray) -> np.ndarray:
        """A (vector, column, quantile) array."""
        # SciPy's product with several vectors at once is slower than one product for each.
        sums = [
            np.sum([block @ vector[rows] for rows, block in self._blocks], axis=0, dtype=float)
            for vector in np.array(vectors, np.float32)
        ]
        return np.reshape(sums, (len(vectors), -1, QUANTILE_COUNT))
