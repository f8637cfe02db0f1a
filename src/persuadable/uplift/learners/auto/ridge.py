"""Uplift as a Bayesian ridge regression: linear in every column, or a kernel in a few."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from persuadable.ml.dataset import FOLD_COUNT
from persuadable.ml.predictors import Blend, Kernel, Predictor, compute_radial_basis
from persuadable.ml.quantile_binner import NORMAL_SCORES, QuantileBinner
from persuadable.uplift.learners.auto.posterior import compute_ridge_posterior
from persuadable.uplift.learners.auto.pseudo_outcome import Fit, WeightedPseudoOutcome

MAX_CENTRES = 96
MAX_KERNEL_COLUMNS = 4
LENGTH_SCALE = 1.2
# A slope below this share of the outcome's standard deviation is set to zero.
MIN_SLOPE = 0.001
# So that a block of the basis fits the processor's cache.
BLOCK_ROW_COUNT = 2_000


@dataclass(frozen=True)
class RidgeSolver:
    """Holds each fold's Gram matrix, so that no fit needs another pass over the rows."""

    # Of the basis, the intercept and the target, in that order.
    fold_grams: np.ndarray
    outcome_sd: float
    # Maps coefficients that are independent under the prior to those of the basis.
    whitening: np.ndarray

    @classmethod
    def from_basis(
        cls,
        get_basis: Callable[[np.ndarray], np.ndarray],
        scales: list[WeightedPseudoOutcome],
        fold: np.ndarray,
        whitening: np.ndarray,
    ) -> list[Self]:
        """One for each of `scales`. `get_basis` maps row indices to their rows of the basis."""
        grams = np.zeros((len(scales), FOLD_COUNT, *[len(whitening) + 2] * 2))
        for index in range(FOLD_COUNT):
            indices = np.flatnonzero(fold == index)
            for rows in np.array_split(indices, 1 + len(indices) // BLOCK_ROW_COUNT):
                block = np.ones((len(rows), len(whitening) + 2), np.float32)
                block[:, :-2] = get_basis(rows)
                for scale, gram in zip(scales, grams, strict=True):
                    block[:, -1] = scale.target[rows]
                    weighted = block * np.sqrt(scale.precision[rows, None], dtype=np.float32)
                    gram[index] += weighted.T @ weighted
        return [cls(g, scale.outcome_sd, whitening) for scale, g in zip(scales, grams, strict=True)]

    def solve(self, held_out_fold: int) -> tuple[np.ndarray, float, float]:
        """The slopes, the intercept that centres the fit, and the evidence."""
        gram = self.fold_grams[np.arange(FOLD_COUNT) != held_out_fold].sum(axis=0)
        total, means = gram[-2, -2], gram[-2] / gram[-2, -2]
        centred = self.whitening.T @ (gram - total * np.outer(means, means))[:-2]
        evidence, coefficients = compute_ridge_posterior(
            centred[:, -1], centred[:, :-2] @ self.whitening, total, self.outcome_sd
        )
        slopes = self.whitening @ coefficients
        return slopes, -means[:-2] @ slopes, float(evidence)


class LinearFitter:
    def __init__(
        self, binner: QuantileBinner, scales: list[WeightedPseudoOutcome], fold: np.ndarray
    ) -> None:
        self._binner, scores = binner, NORMAL_SCORES.astype(np.float32)
        self._solvers = RidgeSolver.from_basis(
            lambda rows: scores[binner.quantiles[rows]], scales, fold, np.eye(len(binner.keys))
        )

    def _fit_scale(self, solver: RidgeSolver, held_out_fold: int) -> Fit:
        slopes, intercept, evidence = solver.solve(held_out_fold)
        slopes[np.abs(slopes) < MIN_SLOPE * solver.outcome_sd] = 0
        parts: list[tuple[float, Predictor]] = [
            (slope, self._binner.create_lookup(column, NORMAL_SCORES))
            for column, slope in enumerate(slopes)
            if slope
        ]
        return Fit(Blend(parts=parts, constant=intercept), evidence)

    def fit(self, held_out_fold: int) -> list[Fit]:
        """One for each scale."""
        return [self._fit_scale(solver, held_out_fold) for solver in self._solvers]


def _select_centres(points: np.ndarray, max_count: int) -> np.ndarray:
    """Farthest-point sampling, at the 97th percentile of the distance so as to skip outliers."""
    indices, distance = [0], np.full(len(points), np.inf)
    rank = int(0.97 * (len(points) - 1))
    while len(indices) < max_count:
        distance = np.minimum(distance, ((points - points[indices[-1]]) ** 2).sum(axis=1))
        if distance[index := np.argpartition(distance, rank)[rank]] == 0:
            break
        indices.append(int(index))
    return points[indices]


class KernelFitter:
    """A Nyström approximation of a Gaussian process, in the normal scores of a few columns."""

    def __init__(
        self, binner: QuantileBinner, scales: list[WeightedPseudoOutcome], fold: np.ndarray
    ) -> None:
        self._binner, self._scales, self._fold = binner, scales, fold
        # Folds usually select the same columns, and then share one basis.
        self._get_basis = functools.cache(self._build_basis)

    def _build_basis(self, columns: tuple[int, ...]) -> tuple[np.ndarray, list[RidgeSolver]]:
        scores = (NORMAL_SCORES / LENGTH_SCALE).astype(np.float32)
        points = scores[self._binner.quantiles[:, columns]]
        centres = _select_centres(points[:2_000], min(MAX_CENTRES, 6 * len(columns) ** 2 + 6))
        covariance = compute_radial_basis(centres, centres).astype(float)
        eigenvalues, eigenvectors = np.linalg.eigh(covariance)
        whitening = eigenvectors[:, eigenvalues > 1e-3] / np.sqrt(eigenvalues[eigenvalues > 1e-3])
        solvers = RidgeSolver.from_basis(
            lambda rows: compute_radial_basis(points[rows], centres),
            self._scales,
            self._fold,
            whitening,
        )
        return centres, solvers

    def fit(self, held_out_fold: int, columns: list[int]) -> list[Fit]:
        """One for each scale. The evidence allows for the choice of the columns."""
        selected = sorted(columns[:MAX_KERNEL_COLUMNS])
        centres, solvers = self._get_basis(tuple(selected))
        axes = [self._binner.create_lookup(each, NORMAL_SCORES / LENGTH_SCALE) for each in selected]
        penalty = np.log(math.comb(len(self._binner.keys), len(selected)))
        return [
            Fit(
                Kernel(axes=axes, centres=centres.tolist(), slopes=slopes.tolist(), intercept=mean),
                evidence - penalty,
            )
            for slopes, mean, evidence in (solver.solve(held_out_fold) for solver in solvers)
        ]
