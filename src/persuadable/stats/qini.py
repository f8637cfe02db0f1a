"""Qini curves: the incremental outcome of treating the top of a ranking, with a bootstrap."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from persuadable.stats.estimates import BUCKETS, get_resampling_weights

SHARES = np.arange(101) / 100


@dataclass(frozen=True)
class QiniCurve:
    """The incremental outcome by share contacted, with its bootstrap.

    In each `*_resamples` array, row 0 is the estimate and the other rows are resamples. Curves
    with the same `bucket` share their resamples, so their differences are paired.
    """

    customer_count: int
    # One column per value of `SHARES`. The first is scaled to all customers in the share, and the
    # second to its treated customers.
    incremental_resamples: np.ndarray = field(repr=False)
    classic_resamples: np.ndarray = field(repr=False)

    @property
    def auuc_resamples(self) -> np.ndarray:
        return np.trapezoid(self.incremental_resamples, SHARES, axis=1) / self.customer_count

    @property
    def qini_resamples(self) -> np.ndarray:
        return self.auuc_resamples - self.compute_top_uplift(1) / 2

    @property
    def autoc_resamples(self) -> np.ndarray:
        """The area under the targeting operator characteristic curve."""
        top_uplifts = [self.compute_top_uplift(share) for share in SHARES[1:]]
        return np.mean(top_uplifts, axis=0) - self.compute_top_uplift(1)

    @property
    def auuc(self) -> float:
        """The area under the curve, per customer."""
        return float(self.auuc_resamples[0])

    @property
    def auuc_interval(self) -> tuple[float, float]:
        return _to_estimate(self.auuc_resamples)[1:]

    @property
    def qini(self) -> float:
        """The area between the curve and the random line, per customer."""
        return float(self.qini_resamples[0])

    @property
    def qini_interval(self) -> tuple[float, float]:
        return _to_estimate(self.qini_resamples)[1:]

    def compare_qini(self, other: QiniCurve) -> tuple[float, float, float]:
        """`qini` less that of `other`, which ranks the same rows, and its paired 95% interval."""
        totals = self.incremental_resamples[:, -1], other.incremental_resamples[:, -1]
        if self.customer_count != other.customer_count or not np.allclose(*totals):
            raise ValueError("Both curves must have the same outcome and treatment, row for row.")
        return _to_estimate(self.qini_resamples - other.qini_resamples)

    def compute_top_uplift(self, share: float) -> np.ndarray:
        """The resamples of the mean uplift in the highest-scored `share` of the customers."""
        return self.incremental_resamples[:, round(100 * share)] / (share * self.customer_count)

    def to_frame(self) -> pd.DataFrame:
        """One row per percent contacted, with the columns of `uplift_qini`."""
        estimate, low, high = compute_interval(self.incremental_resamples)
        return pd.DataFrame(
            {
                "share_contacted": SHARES,
                "customer_count": SHARES * self.customer_count,
                "incremental_outcome": estimate,
                "ci_low": low,
                "ci_high": high,
                "classic_qini": self.classic_resamples[0],
            }
        )


def get_bucket_weights() -> np.ndarray:
    """A row of ones for the estimate, and then a row of bucket weights per resample."""
    return np.vstack([np.ones(BUCKETS), get_resampling_weights()])


def compute_interval(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimate in `values[0]`, and the 95% percentile interval of `values[1:]`."""
    low, high = np.quantile(values[1:], [0.025, 0.975], axis=0)
    return values[0], low, high


def _to_estimate(values: np.ndarray) -> tuple[float, float, float]:
    estimate, low, high = map(float, compute_interval(values))
    return estimate, low, high


def compute_qini_curve(
    outcome: ArrayLike,
    score: ArrayLike,
    treatment: ArrayLike,
    *,
    weight: ArrayLike | None = None,
    bucket: ArrayLike | None = None,
) -> QiniCurve:
    """The curve is exact wherever `score` changes, and linear across tied scores.

    `treatment` is 0 or False for control, and 1 or True otherwise. `weight` is the inverse
    probability of the arm received. `bucket` is each row's bootstrap cluster in `range(BUCKETS)`,
    and defaults to a seeded random one.
    """
    outcomes, scores = np.asarray(outcome, float), np.asarray(score, float)
    arms = np.asarray(treatment)
    if scores.ndim != 1 or not outcomes.shape == scores.shape == arms.shape:
        raise ValueError(
            "outcome, score and treatment must be one-dimensional and of equal length, but their "
            f"shapes are {outcomes.shape}, {scores.shape} and {arms.shape}."
        )
    if set(pd.unique(arms).tolist()) != {0, 1}:
        raise ValueError("treatment must contain both 0 and 1, and no other value.")
    row_count, is_treated = len(scores), arms == 1
    weights = np.ones(row_count) if weight is None else np.asarray(weight, float)
    if not np.isfinite(outcomes).all() or np.isnan(scores).any():
        raise ValueError("outcome or score contains a missing value. Drop or fill those rows.")
    if weights.shape != scores.shape or not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError("weight must have one positive, finite value for each row.")
    if bucket is None:
        bucket = np.random.default_rng(0).integers(BUCKETS, size=row_count)

    _, rank, tie_counts = np.unique(-scores, return_inverse=True, return_counts=True)
    tie_ends = np.concatenate([[0], np.cumsum(tie_counts)])
    top_counts = SHARES * row_count
    upper = np.clip(np.searchsorted(tie_ends, top_counts), 1, len(tie_counts))
    knots = np.unique([upper - 1, upper])
    cell = np.asarray(bucket) * len(knots) + np.searchsorted(knots, rank + 1)
    bucket_weights = get_bucket_weights()

    def sum_top(values: np.ndarray) -> np.ndarray:
        by_bucket = np.bincount(cell, values, BUCKETS * len(knots)).reshape(BUCKETS, -1)
        return bucket_weights @ by_bucket.cumsum(axis=1)

    def average_top(mask: np.ndarray) -> np.ndarray:
        masked = weights * mask
        return sum_top(masked * outcomes) / np.maximum(sum_top(masked), 1e-300)

    def interpolate_shares(values: np.ndarray) -> np.ndarray:
        fraction = (top_counts - tie_ends[upper - 1]) / tie_counts[upper - 1]
        lower = np.searchsorted(knots, upper - 1)
        return values[:, lower] * (1 - fraction) + values[:, lower + 1] * fraction

    uplift = average_top(is_treated) - average_top(~is_treated)
    return QiniCurve(
        customer_count=row_count,
        incremental_resamples=interpolate_shares(uplift * tie_ends[knots]),
        classic_resamples=interpolate_shares(uplift * sum_top(is_treated.astype(float))),
    )
