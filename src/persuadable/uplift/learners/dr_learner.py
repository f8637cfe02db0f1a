"""The DR-learner."""

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.dataset import CONTROL
from persuadable.ml.estimators import fit_effect_trees
from persuadable.uplift.base_learner import CrossFitLearner


class DRLearner(CrossFitLearner):
    """Regresses the doubly robust (AIPW) score, from one outcome model per arm."""

    name = "dr_learner"

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        rows = context.dataset.select_comparison(arm)
        control, treated = (
            context.fit_arm_outcome(each).predict(rows.inputs, rows.fold) for each in (CONTROL, arm)
        )
        residual = np.where(rows.is_treated, rows.outcome - treated, control - rows.outcome)
        # Under the weights, each arm has probability 1/2.
        return context.cross_fit(fit_effect_trees, rows, treated - control + 2 * residual)
