"""The T-learner with gradient-boosted trees."""

from typing import Any

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor, blend_predictors
from persuadable.ml.dataset import CONTROL
from persuadable.ml.estimators import FitFunction, fit_trees
from persuadable.ml.sklearn_adapter import SklearnAdapter
from persuadable.uplift.base_learner import CrossFitLearner


class TLearner(CrossFitLearner):
    """Fits one outcome model per arm, and subtracts control's.

    `estimator` is a scikit-learn or LightGBM estimator to use as the outcome model.
    """

    name = "two_model"

    def __init__(self, estimator: Any = None, *, random_state: int | None = 0) -> None:
        super().__init__(random_state=random_state)
        self.estimator = estimator

    def get_default_fit_function(self) -> FitFunction:
        return fit_trees

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        fit_function = self.get_default_fit_function()
        if self.estimator is not None:
            fit_function = SklearnAdapter(self.estimator)
        treated, control = (context.fit_arm_outcome(each, fit_function) for each in (arm, CONTROL))
        return blend_predictors([(1, treated), (-1, control)])
