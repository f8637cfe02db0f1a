"""Calibrates raw uplift scores against pseudo-outcomes."""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel
from scipy.optimize import isotonic_regression

from persuadable.ml.dataset import FOLD_COUNT, ExperimentDataset
from persuadable.stats.bins import assign_deciles

MAX_SLOPE = 1.5
# A more flexible calibrator must lower the loss by this many standard errors.
MIN_LINEAR_Z, MIN_DECILE_Z = 1.5, 3.0


class UpliftCalibrator(BaseModel):
    """A non-decreasing, piecewise-linear map. Without knots it is the identity."""

    method: str = "none"
    raw: list[float] = []
    calibrated: list[float] = []

    def transform(self, raw: np.ndarray) -> np.ndarray:
        return np.interp(raw, self.raw, self.calibrated) if self.raw else raw


def _fit_linear(raw: np.ndarray, target: np.ndarray, weight: np.ndarray) -> UpliftCalibrator:
    raw_mean, target_mean = np.average(raw, weights=weight), np.average(target, weights=weight)
    sum_of_squares = (weight * (raw - raw_mean) ** 2).sum()
    cross_product = (weight * (raw - raw_mean) * (target - target_mean)).sum()
    slope = cross_product / sum_of_squares if sum_of_squares > 1e-18 else 0
    knots = np.array([raw.min(), raw.max()])
    fitted = target_mean + np.clip(slope, 0, MAX_SLOPE) * (knots - raw_mean)
    return UpliftCalibrator(method="linear", raw=knots.tolist(), calibrated=fitted.tolist())


def fit_decile_calibrator(
    raw: np.ndarray, target: np.ndarray, weight: np.ndarray
) -> UpliftCalibrator:
    decile = assign_deciles(raw)
    sizes = np.bincount(decile, weight)
    fitted = isotonic_regression(np.bincount(decile, weight * target) / sizes, weights=sizes).x
    knots = np.bincount(decile, weight * raw) / sizes
    return UpliftCalibrator(method="deciles", raw=knots.tolist(), calibrated=fitted.tolist())


def fit_calibrator(
    dataset: ExperimentDataset, raw: np.ndarray, target: np.ndarray
) -> UpliftCalibrator:
    """The simplest calibrator that the cross-validated loss supports. `raw` is out of fold."""

    def compute_losses(fit: Callable[..., UpliftCalibrator]) -> np.ndarray:
        fitted = np.empty(len(raw))
        for fold in range(FOLD_COUNT):
            mask = dataset.fold != fold
            fitted[~mask] = fit(raw[mask], target[mask], dataset.weight[mask]).transform(raw[~mask])
        return (target - fitted) ** 2

    best, best_losses = UpliftCalibrator(), (target - raw) ** 2
    for fit, min_z in ((_fit_linear, MIN_LINEAR_Z), (fit_decile_calibrator, MIN_DECILE_Z)):
        losses = compute_losses(fit)
        if dataset.compute_z_score(best_losses - losses) > min_z:
            best, best_losses = fit(raw, target, dataset.weight), losses
    return best
