"""An honest uplift forest, built on LightGBM's random forest mode."""

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.estimators import DETERMINISTIC_PARAMETERS
from persuadable.ml.predictors import Blend, Predictor, Trees
from persuadable.uplift.base_learner import CrossFitLearner

FOREST_PARAMETERS = {
    "boosting": "rf",
    "objective": "regression",
    "num_iterations": 50,
    "num_leaves": 24,
    "min_data_in_leaf": 100,
    "bagging_fraction": 0.6,
    "bagging_freq": 1,
    "feature_fraction_bynode": 0.7,
    "max_bin": 63,
}
# The pseudo-count with which each leaf is shrunk toward the average effect.
PRIOR_COUNT = 20


def _fit_honest_forest(
    features: np.ndarray, target: np.ndarray, weight: np.ndarray, is_binary: bool
) -> Predictor:
    """One half of the rows chooses the splits and the other sets the leaves, and vice versa."""
    import lightgbm

    weight, mean = weight / weight.mean(), np.average(target, weights=weight)
    parts: list[tuple[float, Predictor]] = []
    for mask in (np.arange(len(features)) % 2 == half for half in (0, 1)):
        data = lightgbm.Dataset(features[mask], target[mask], weight=weight[mask])
        forest = lightgbm.train(DETERMINISTIC_PARAMETERS | FOREST_PARAMETERS, data)
        residual, leaf_weight = (weight * (target - mean))[~mask], weight[~mask]
        leaves = np.reshape(forest.predict(features[~mask], pred_leaf=True), (len(residual), -1))
        for tree_index, tree in enumerate(forest.dump_model()["tree_info"]):
            totals, sizes = (
                np.bincount(leaves[:, tree_index], values, tree["num_leaves"])
                for values in (residual, leaf_weight)
            )
            for leaf_index, effect in enumerate(mean + totals / (sizes + PRIOR_COUNT)):
                forest.set_leaf_output(tree_index, leaf_index, effect)
        parts.append((0.5, Trees(text=forest.model_to_string())))
    return Blend(parts=parts)


class UpliftForestLearner(CrossFitLearner):
    """Splits on the pseudo-outcome, which maximises the uplift difference between children."""

    name = "uplift_forest"

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        rows = context.dataset.select_comparison(arm)
        return context.cross_fit(_fit_honest_forest, rows, rows.compute_pseudo_outcome())
