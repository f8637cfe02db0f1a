"""The outcome model that ignores the arm. It reduces the variance of the pseudo-outcome."""

import numpy as np
from scipy.special import expit, logit

from persuadable.ml.cross_fitting import NO_FOLD, CrossFitPredictor, map_folds
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.estimators import bin_features, fit_trees
from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Blend, Logistic, Predictor
from persuadable.ml.quantile_binner import NORMAL_SCORES, QuantileBinner

MAX_LINEAR_FEATURES = 100
MAX_BOOSTED_FEATURES = 16
RIDGE_PENALTY = 20
MIN_COEFFICIENT_Z = 1.5
BOOSTING_PARAMETERS = {
    "learning_rate": 0.2,
    "min_data_in_leaf": 100,
    "lambda_l2": 50,
    "num_iterations": 30,
}


def _fit_ridge_glm(
    basis: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray,
    is_binary: bool,
    initial: np.ndarray,
    max_iterations: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method. Returns the coefficients, intercept last, and their standard errors."""
    coefficients = initial.copy()
    penalty = np.append(np.full(len(initial) - 1, RIDGE_PENALTY), 1e-6)
    for _ in range(max_iterations if is_binary else 1):
        fitted = expit(basis @ coefficients) if is_binary else basis @ coefficients
        curvature = weight * fitted * (1 - fitted) if is_binary else weight
        inverse = np.linalg.inv(basis.T @ (basis * curvature[:, None]) + np.diag(penalty))
        step = inverse @ (basis.T @ (weight * (outcome - fitted)) - penalty * coefficients)
        coefficients += step / max(1, np.abs(step).max()) if is_binary else step
        if np.abs(step).max() < 0.02:
            break
    return coefficients, np.sqrt(np.diag(inverse) * (1 if is_binary else np.var(outcome)))


def fit_outcome_model(
    dataset: ExperimentDataset, binner: QuantileBinner, is_binary: bool
) -> tuple[CrossFitPredictor, np.ndarray]:
    """A GLM in the features' normal scores, with boosted trees for its residuals.

    Returns the model and its out-of-fold predictions.
    """
    outcome, weight = dataset.outcome, dataset.stabilised_weight
    order = np.argsort(-binner.compute_relevance(outcome, weight), kind="stable")
    linear_columns = order[:MAX_LINEAR_FEATURES]
    tree_columns = np.sort(order[:MAX_BOOSTED_FEATURES])
    basis = np.column_stack(
        [NORMAL_SCORES[binner.quantiles[:, linear_columns]], np.ones(len(outcome))]
    )
    intercept = logit(np.average(outcome, weights=weight)) if is_binary else 0
    initial = np.append(np.zeros(len(linear_columns)), intercept)
    initial, errors = _fit_ridge_glm(basis, outcome, weight, is_binary, initial, 12)
    # An insignificant feature would add variance and scoring time.
    is_selected = np.append(np.abs(initial / errors)[:-1] > MIN_COEFFICIENT_Z, True)
    basis, initial = basis[:, is_selected], initial[is_selected]
    linear_columns = linear_columns[is_selected[:-1]]
    tree_features = dataset.inputs.features[:, tree_columns]
    binned = bin_features(tree_features)
    min_gain = 6 * (1 if is_binary else np.var(outcome))
    out_of_fold = np.empty(len(outcome))

    def fit(held_out_fold: int) -> Predictor:
        mask = dataset.fold != held_out_fold
        coefficients, _ = _fit_ridge_glm(basis, outcome, weight * mask, is_binary, initial, 6)
        score = basis @ coefficients
        trees = fit_trees(
            binned.subset(np.flatnonzero(mask).tolist()),
            outcome[mask],
            weight[mask],
            is_binary,
            offset=score[mask],
            min_gain_to_split=min_gain,
            **BOOSTING_PARAMETERS,
        )
        if held_out_fold != NO_FOLD:
            out_of_fold[~mask] = score[~mask] + trees.predict(ModelInput(tree_features[~mask]))
        parts: list[tuple[float, Predictor]] = [
            (slope, binner.create_lookup(column, NORMAL_SCORES))
            for column, slope in zip(linear_columns, coefficients[:-1], strict=True)
        ]
        parts.append((1, trees.model_copy(update={"columns": tree_columns.tolist()})))
        total = Blend(parts=parts, constant=coefficients[-1])
        return Logistic(score=total) if is_binary else total

    model = CrossFitPredictor.from_predictors(map_folds(fit))
    return model, expit(out_of_fold) if is_binary else out_of_fold
