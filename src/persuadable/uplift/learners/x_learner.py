"""The X-learner."""

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor, blend_predictors
from persuadable.ml.dataset import CONTROL
from persuadable.ml.estimators import FitFunction, fit_effect_trees, fit_trees
from persuadable.uplift.base_learner import CrossFitLearner


class XLearner(CrossFitLearner):
    """Regresses each arm's imputed effects, and weights them by the opposite arm's share."""

    name = "x_learner"

    def fit_effect(
        self, context: TrainingContext, arm: int, fit_function: FitFunction | None = None
    ) -> CrossFitPredictor:
        comparison = context.dataset.select_comparison(arm)
        parts = []
        for observed_arm, opposite_arm, sign in ((arm, CONTROL, 1), (CONTROL, arm, -1)):
            rows = comparison.select_rows(comparison.arm == observed_arm)
            outcome_model = context.fit_arm_outcome(opposite_arm, fit_function or fit_trees)
            # Each fold's fit imputes with the outcome model that held out the same fold.
            counterfactuals = [each.predict(rows.inputs) for each in outcome_model.predictors]
            imputed = sign * (rows.outcome - counterfactuals)
            effect = context.cross_fit(fit_function or fit_effect_trees, rows, imputed)
            parts.append((float(np.mean(comparison.arm == opposite_arm)), effect))
        return blend_predictors(parts)
