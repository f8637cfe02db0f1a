"""Explains the uplift by the SHAP values of a small LightGBM surrogate of the served model."""

from collections.abc import Iterator

import numpy as np

from persuadable.ml.encoding import Encoding
from persuadable.ml.estimators import fit_trees
from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Trees
from persuadable.uplift.model import UpliftModel
from persuadable.uplift.tables import Driver

SURROGATE_SAMPLE_SIZE = 10_000
SHAP_SAMPLE_SIZE = 2_000
SURROGATE_PARAMETERS = {"num_iterations": 25, "learning_rate": 0.3, "max_depth": 4, "lambda_l2": 0}


def compute_shap_values(explainer: Trees, encoding: Encoding, features: np.ndarray) -> np.ndarray:
    """One column per feature: the values of a category's one-hot columns are summed."""
    return encoding.sum_by_feature(explainer.booster.predict(features, pred_contrib=True)[:, :-1])


def fit_explainers(model: UpliftModel, features: np.ndarray) -> Iterator[Driver]:
    """Sets `explainer` on each arm of `model` whose uplift varies, and yields its drivers."""
    sample = features[:SURROGATE_SAMPLE_SIZE]
    for arm, uplift in model.predict(sample).uplift.items():
        weight = np.ones(len(sample))
        explainer = fit_trees(sample, uplift, weight, False, None, **SURROGATE_PARAMETERS)
        if not isinstance(explainer, Trees):
            continue
        model.arms[arm].explainer = explainer
        r_squared = 1 - np.var(uplift - explainer.predict(ModelInput(sample))) / np.var(uplift)
        shap_values = compute_shap_values(explainer, model.encoding, sample[:SHAP_SAMPLE_SIZE])
        importances = np.abs(shap_values).mean(axis=0)
        for index in np.argsort(-importances, kind="stable"):
            yield Driver(arm, model.encoding.features[index].feature, importances[index], r_squared)
