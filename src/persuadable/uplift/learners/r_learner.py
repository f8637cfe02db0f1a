"""The R-learner."""

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.estimators import fit_effect_trees
from persuadable.uplift.base_learner import CrossFitLearner


class RLearner(CrossFitLearner):
    """Regresses the signed residual of the outcome model that ignores the arm."""

    name = "r_learner"

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        rows = context.dataset.select_comparison(arm)
        return context.cross_fit(fit_effect_trees, rows, rows.compute_pseudo_outcome())
