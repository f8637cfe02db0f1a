"""Combines estimates of one uplift, by how well they predict the outcome out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from persuadable.ml.cross_fitting import CrossFitPredictor, blend_predictors
from persuadable.ml.dataset import ExperimentDataset
from persuadable.uplift.learners.auto.pseudo_outcome import WeightedPseudoOutcome

DRAW_COUNT = 20_000
MIN_WEIGHT = 0.05


@dataclass(frozen=True)
class WeightPrior:
    # The probabilities that the first estimate is best alone, and that another one is.
    first: float
    other: float
    # The standard deviation of the other estimates' scale, whose mean is 1.
    scale_sd: float

    def draw_weights(self, estimate_count: int) -> np.ndarray:
        """A (draw, estimate) array."""
        random, corners = np.random.default_rng(0), np.eye(estimate_count)
        kind = random.random((DRAW_COUNT, 1))
        weights = np.select(
            [kind < self.first, kind < self.first + self.other],
            [corners[0], random.choice(corners[1:], DRAW_COUNT)],
            random.dirichlet(np.ones(estimate_count), DRAW_COUNT),
        )
        weights[:, 1:] *= np.abs(random.normal(1, self.scale_sd, (DRAW_COUNT, 1)))
        return weights


# For other fits to the same outcome, and for what another outcome or the other arms suggest.
ALTERNATIVE_PRIOR = WeightPrior(first=0.85, other=0.02, scale_sd=0)
SUGGESTION_PRIOR = WeightPrior(first=0.3, other=0.35, scale_sd=0.35)


def stack_estimates(
    rows: ExperimentDataset,
    pseudo_outcome: WeightedPseudoOutcome,
    estimates: Sequence[CrossFitPredictor],
    prior: WeightPrior,
) -> CrossFitPredictor:
    """Blends by the posterior mean of the weights, which importance sampling approximates."""
    if len(estimates) == 1:
        return estimates[0]
    out_of_fold = np.array([each.predict(rows.inputs, rows.fold) for each in estimates])
    weighted, draws = out_of_fold * pseudo_outcome.precision, prior.draw_weights(len(estimates))
    log_likelihood = draws @ (weighted @ pseudo_outcome.target)
    log_likelihood -= (draws @ (weighted @ out_of_fold.T) * draws).sum(axis=1) / 2
    weights = softmax(log_likelihood) @ draws
    kept = np.where(weights >= min(MIN_WEIGHT, weights.max()), weights, 0)
    kept *= weights.sum() / kept.sum()
    return blend_predictors([pair for pair in zip(kept, estimates, strict=True) if pair[0]])
