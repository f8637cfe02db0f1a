"""The steps and hinges that a spline is built from, and their inner products with any vector."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse

from persuadable.ml.predictors import Lookup, Predictor, Ramp, find_bins

BIN_COUNT = 32
# The tails get more knots, because a few extreme customers can hold much of an amount.
TAIL_QUANTILES = np.array([0.002, 0.005, 0.01, 0.02])
KNOT_QUANTILES = np.concatenate(
    [TAIL_QUANTILES, np.linspace(0.04, 0.96, BIN_COUNT - 9), 1 - TAIL_QUANTILES]
)
# A factor is skipped if less than this share of its sum of squares remains after centring.
MIN_CENTRED_SHARE = 1e-3


class Shape(IntEnum):
    BELOW = 0
    ABOVE = 1
    LOWER_HINGE = 2
    UPPER_HINGE = 3
    LINEAR = 4


class Factor(NamedTuple):
    """`column` is an index into the grid's columns, and `knot` into that column's knots."""

    column: int
    shape: int
    knot: int


def _select_knots(values: np.ndarray) -> np.ndarray:
    """Each is the lowest value of a bin. NaN is below them all."""
    known = values[~np.isnan(values)]
    knots = distinct = np.unique(known)
    if len(distinct) >= BIN_COUNT:
        knots = np.unique(np.quantile(known, KNOT_QUANTILES, method="higher"))
    knots = knots[knots > distinct[:1].sum()]
    return knots if len(known) == len(values) else np.append(distinct[:1], knots[: BIN_COUNT - 2])


class KnotGrid:
    """Every factor of `columns`. Results by factor are (shape, column, knot, vector) arrays."""

    def __init__(self, features: np.ndarray, columns: np.ndarray) -> None:
        self._columns, (row_count, width) = columns, (len(features), len(columns))
        raw = features[:, columns]
        self._knots = [_select_knots(values) for values in raw.T]
        self._low = np.nan_to_num(np.fmin.reduce(raw)).astype(float)
        self._high = np.nan_to_num(np.fmax.reduce(raw)).astype(float)
        filled = np.where(np.isnan(raw), self._low, raw)
        self._centre, self._scale = np.median(filled, axis=0), np.maximum(filled.std(axis=0), 1e-30)
        self._values = np.asfortranarray((filled - self._centre) / self._scale)
        self._bins = np.array([find_bins(*pair) for pair in zip(raw.T, self._knots, strict=True)])
        self.is_knot = np.arange(BIN_COUNT) < np.c_[[len(knots) for knots in self._knots]]
        self._positions = np.zeros(self.is_knot.shape)
        self._positions[self.is_knot] = np.concatenate(self._knots)
        self._positions = (self._positions - self._centre[:, None]) / self._scale[:, None]
        self._positions *= self.is_knot
        cells = (self._bins.T + BIN_COUNT * np.arange(width, dtype=np.int32)).ravel("C")
        offsets = np.arange(0, row_count * width + 1, width, dtype=np.int32)
        self._power_matrices = [
            sparse.csc_array(
                ((self._values**power).ravel("C").astype(np.float32), cells, offsets),
                (BIN_COUNT * width, row_count),
            )
            for power in range(3)
        ]

    def _sum_sides(self, power: int, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums of each vector times the values' `power`, below each knot and from it on."""
        sums = self._power_matrices[power] @ vectors.astype(np.float32)
        below = np.cumsum(sums.reshape(*self.is_knot.shape, -1), axis=1, dtype=float)
        return below, below[:, -1:] - below

    def compute_products(self, vectors: np.ndarray) -> np.ndarray:
        """The inner product of every factor with each column of `vectors`."""
        knot = self._positions[:, :, None]
        (below, above), (x_below, x_above) = (self._sum_sides(p, vectors) for p in range(2))
        hinges = [knot * below - x_below, x_above - knot * above]
        return np.stack([below, above, *hinges, x_below + x_above])

    def compute_inverse_norms(self, weights: np.ndarray) -> np.ndarray:
        """One over every factor's centred sum of squares under each column of `weights`, or 0."""
        knot, total = self._positions[:, :, None], np.maximum(weights.sum(axis=0), 1e-30)
        sides = list(zip(*(self._sum_sides(power, weights) for power in range(3)), strict=True))
        hinges = [knot**2 * ones - 2 * knot * x + squares for ones, x, squares in sides]
        squares = np.stack([sides[0][0], sides[1][0], *hinges, sides[0][2] + sides[1][2]])
        norms = squares - self.compute_products(weights) ** 2 / total
        is_valid = self.is_knot[:, :, None] & (norms > MIN_CENTRED_SHARE * (squares + total / 10))
        is_valid[Shape.LINEAR, :, 1:] = False
        return (is_valid / np.maximum(norms, 1e-12)).astype(np.float32)

    def evaluate(self, factor: Factor) -> np.ndarray:
        values = self._values[:, factor.column]
        knot = self._positions[factor.column, factor.knot]
        match factor.shape:
            case Shape.BELOW:
                return self._bins[factor.column] <= factor.knot
            case Shape.ABOVE:
                return self._bins[factor.column] > factor.knot
            case Shape.LOWER_HINGE:
                return np.maximum(knot - values, 0)
            case Shape.UPPER_HINGE:
                return np.maximum(values - knot, 0)
        return values

    def create_predictor(self, factor: Factor) -> Predictor:
        """Equals `evaluate` on the grid's rows, and is constant beyond their range."""
        column, feature = factor.column, int(self._columns[factor.column])
        low, high = self._low[column], self._high[column]
        knot = float(self._knots[column][factor.knot])
        if factor.shape in (Shape.BELOW, Shape.ABOVE):
            values = [1, 0] if factor.shape == Shape.BELOW else [0, 1]
            return Lookup(feature=feature, edges=[knot], values=values)
        start, end, origin, sign = {
            Shape.LOWER_HINGE: (low, knot, knot, -1),
            Shape.UPPER_HINGE: (knot, high, knot, 1),
            Shape.LINEAR: (low, high, self._centre[column], 1),
        }[Shape(factor.shape)]
        slope = sign / self._scale[column]
        return Ramp(feature=feature, low=start, high=end, origin=origin, slope=slope)
