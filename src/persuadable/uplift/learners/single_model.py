"""The S-learner."""

from dataclasses import replace

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.estimators import FitFunction, fit_trees
from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Contrast, append_treatment
from persuadable.uplift.base_learner import CrossFitLearner


class SLearner(CrossFitLearner):
    """Fits one outcome model, with the treatment indicator as a feature."""

    name = "single_model"

    def fit_effect(
        self, context: TrainingContext, arm: int, fit_function: FitFunction = fit_trees
    ) -> CrossFitPredictor:
        rows = context.dataset.select_comparison(arm)
        inputs = ModelInput(append_treatment(rows.inputs.features, rows.is_treated))
        outcome_model = context.cross_fit(
            fit_function, replace(rows, inputs=inputs), rows.outcome, context.is_binary
        )
        return CrossFitPredictor.from_predictors(
            [Contrast(model=predictor) for predictor in outcome_model.predictors]
        )
