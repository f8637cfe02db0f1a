"""The regression target of every candidate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from persuadable.ml.predictors import Predictor
from persuadable.uplift.learners.auto.posterior import compute_slab_posterior

# The minimum variance of a row, as a share of the mean variance.
VARIANCE_FLOOR = 0.3


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    # The log marginal likelihood of the rows that were not held out, against no effect.
    evidence: float


@dataclass(frozen=True)
class WeightedPseudoOutcome:
    """The uplift is modelled as `scale` times a function of the features.

    A scale of 1 suits an additive effect. A scale of m(1 - m), for the predicted outcome m,
    suits an effect that multiplies the odds.
    """

    target: np.ndarray
    precision: np.ndarray
    # In the units of `target`. Every prior is a multiple of it.
    outcome_sd: float
    # They give the scale. The additive one has none.
    factors: list[Predictor]

    @classmethod
    def from_scale(
        cls, values: np.ndarray, weight: np.ndarray, variance: np.ndarray, factor: Predictor | None
    ) -> Self:
        """`factor` predicts `variance`, which is then the scale. Without it, the scale is 1."""
        scale = variance if factor else np.ones(1)
        precision = weight / np.maximum(variance, VARIANCE_FLOOR * variance.mean())
        # Normalised so that each precision is the inverse variance of its target.
        precision *= precision.sum() / ((precision * values) ** 2).sum()
        outcome_sd = np.sqrt(np.average(values**2, weights=weight) / 4 / np.mean(scale**2))
        return cls(
            values / scale, precision * scale**2, float(outcome_sd), [factor] if factor else []
        )

    def apply_mask(self, mask: np.ndarray) -> Self:
        """Gives zero precision to the rows outside `mask`."""
        return replace(self, precision=self.precision * mask)

    def compute_gain(self, fitted: np.ndarray) -> float:
        """The log likelihood of `fitted`, against no effect."""
        return float((self.precision * fitted) @ (self.target - fitted / 2))

    def estimate_mean(self) -> tuple[float, float, float]:
        """The weighted mean, and its posterior mean and log Bayes factor against zero."""
        total = self.precision.sum()
        mean = self.precision @ self.target / total
        evidence, slab_mean = compute_slab_posterior(
            np.array(mean * total), np.array(total), self.outcome_sd
        )
        return float(mean), float(slab_mean), float(evidence)
