"""The class transformation learner."""

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor, blend_predictors
from persuadable.ml.estimators import fit_effect_trees
from persuadable.uplift.base_learner import CrossFitLearner


class ClassTransformationLearner(CrossFitLearner):
    """Predicts P(outcome = treatment), which is (1 + uplift) / 2 under the weights."""

    name = "class_transformation"

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        if not context.is_binary:
            raise ValueError(f"{type(self).__name__} needs y to be 0 or 1. Use RLearner.")
        rows = context.dataset.select_comparison(arm)
        target = (rows.outcome == rows.is_treated).astype(float)
        classifier = context.cross_fit(fit_effect_trees, rows, target, is_binary=True)
        return blend_predictors([(2, classifier)], constant=-1)
