"""Treatment effects and their confidence intervals, from the sums of two arms."""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from persuadable.stats.sums import COVARIATE, OUTCOME, Ratio, Sums, pool_sums

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))
BUCKETS = 200
RESAMPLE_COUNT = 1_000


class Interval(NamedTuple):
    low: float
    high: float


UNDEFINED_INTERVAL = Interval(np.nan, np.nan)


@dataclass(frozen=True)
class Mean:
    value: float
    # The sampling variance of `value`.
    variance: float
    unit_count: float

    @classmethod
    def from_sums(cls, sums: Sums, ratio: Ratio = OUTCOME) -> Self:
        value, variance = sums.compute_ratio(ratio), sums.compute_covariance(ratio, ratio)
        # Rounding error gives a constant metric a tiny non-zero variance.
        is_constant = variance < 1e-13 * value**2 / max(sums.unit_count, 1)
        return cls(value, 0.0 if is_constant else variance, sums.unit_count)


@dataclass(frozen=True)
class Effect:
    """Welch's t-test. With zero or undefined variance, the interval and p-value are NaN."""

    value: float
    standard_error: float
    degrees_of_freedom: float

    @classmethod
    def from_means(cls, treated: Mean, control: Mean) -> Self:
        value, variance = treated.value - control.value, treated.variance + control.variance
        if not variance > 0:
            return cls(value, np.nan, np.nan)
        denominator = sum(arm.variance**2 / (arm.unit_count - 1) for arm in (treated, control))
        return cls(value, np.sqrt(variance), variance**2 / denominator)

    @classmethod
    def from_sums(cls, treated: Sums, control: Sums, ratio: Ratio = OUTCOME) -> Self:
        return cls.from_means(Mean.from_sums(treated, ratio), Mean.from_sums(control, ratio))

    @property
    def p_value(self) -> float:
        return 2 * special.stdtr(self.degrees_of_freedom, -abs(self.value) / self.standard_error)

    def compute_critical_value(self, alpha: float = ALPHA) -> float:
        return -special.stdtrit(self.degrees_of_freedom, alpha / 2)

    def compute_interval(self, critical_value: float | None = None) -> Interval:
        """`critical_value` is the half-width in standard errors. The default gives 95% coverage."""
        if critical_value is None:
            critical_value = self.compute_critical_value()
        margin = critical_value * self.standard_error
        return Interval(self.value - margin, self.value + margin)

    def is_significant(self, critical_value: float) -> bool:
        return bool(abs(self.value) > critical_value * self.standard_error)


def compute_sequential_critical_value(information_fraction: float, alpha: float = ALPHA) -> float:
    """The critical value of an always-valid interval, which covers at every look simultaneously.

    `information_fraction` is the sample size over the size that the interval is tuned for.
    """
    k = information_fraction * (-2 * np.log(alpha) + np.log(1 - 2 * np.log(alpha)))
    return float(np.sqrt((1 + 1 / k) * np.log((1 + k) / alpha**2)))


def estimate_relative_effect(treated: Mean, control: Mean) -> tuple[float, Interval]:
    """The interval is computed on the log scale, where a ratio is closer to normal."""
    if not control.value > 0:
        return np.nan, UNDEFINED_INTERVAL
    if not treated.value > 0:
        return treated.value / control.value - 1, UNDEFINED_INTERVAL
    log_means = (
        Mean(np.log(mean.value), mean.variance / mean.value**2, mean.unit_count)
        for mean in (treated, control)
    )
    log_effect = Effect.from_means(*log_means)
    return np.expm1(log_effect.value), Interval(*np.expm1(log_effect.compute_interval()))


def compute_pooled_standard_error(treated: Sums, control: Sums, ratio: Ratio) -> float:
    """The effect's standard error if both arms have the same distribution."""
    pooled = pool_sums(treated, control)
    imbalance = pooled.unit_count * (1 / treated.unit_count + 1 / control.unit_count)
    return float(np.sqrt(max(pooled.compute_covariance(ratio, ratio), 0) * imbalance))


def estimate_cuped_effect(treated: Sums, control: Sums) -> Effect:
    pooled = pool_sums(treated, control)
    pooled_variance = pooled.compute_covariance(COVARIATE, COVARIATE)
    pooled_covariance = pooled.compute_covariance(OUTCOME, COVARIATE)
    theta = pooled_covariance / pooled_variance if pooled_variance > 0 else np.nan

    def adjust_mean(sums: Sums) -> Mean:
        outcome, covariate = Mean.from_sums(sums), Mean.from_sums(sums, COVARIATE)
        covariance = sums.compute_covariance(OUTCOME, COVARIATE)
        variance = outcome.variance + theta**2 * covariate.variance - 2 * theta * covariance
        return Mean(outcome.value - theta * covariate.value, max(variance, 0), outcome.unit_count)

    return Effect.from_means(adjust_mean(treated), adjust_mean(control))


@functools.cache
def get_resampling_weights(seed: int = 0) -> np.ndarray:
    """Poisson bootstrap weights, with a row for each resample and a column for each hash bucket."""
    return np.random.default_rng(seed).poisson(1, (RESAMPLE_COUNT, BUCKETS)).astype(float)


def bootstrap_means(
    weights: np.ndarray, bucket: np.ndarray, y: np.ndarray, d: np.ndarray
) -> np.ndarray:
    """sum(y) / sum(d) in each resample."""
    numerator, denominator = (weights @ np.bincount(bucket, values, BUCKETS) for values in (y, d))
    return numerator / np.where(denominator != 0, denominator, np.nan)


def compute_percentile_interval(resamples: np.ndarray) -> Interval:
    finite = resamples[np.isfinite(resamples)]
    if not len(finite):
        return UNDEFINED_INTERVAL
    return Interval(*np.quantile(finite, [ALPHA / 2, 1 - ALPHA / 2]))
