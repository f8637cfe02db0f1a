"""Fits one predictor to one target, with the same result for any thread count."""

from collections.abc import Callable
from typing import Any

import numpy as np

from persuadable.ml.predictors import Blend, Linear, Logistic, Predictor, Scaling, Trees

DETERMINISTIC_PARAMETERS = {
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
BOOSTING_PARAMETERS = {
    "num_iterations": 100,
    "learning_rate": 0.06,
    "num_leaves": 8,
    "min_data_in_leaf": 50,
    "lambda_l2": 10,
}
DATASET_PARAMETERS = DETERMINISTIC_PARAMETERS | {
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "feature_pre_filter": False,
}
SCALING_SAMPLE_SIZE = 20_000
# The arguments are `features`, `target`, `weight` and `is_binary`.
type FitFunction = Callable[[np.ndarray, np.ndarray, np.ndarray, bool], Predictor]


def bin_features(features: np.ndarray) -> Any:
    """A LightGBM dataset, whose subsets `fit_trees` takes. Binning costs as much as a short fit."""
    import lightgbm

    return lightgbm.Dataset(features, params=DATASET_PARAMETERS).construct()


def fit_trees(
    features: Any,
    target: np.ndarray,
    weight: np.ndarray,
    is_binary: bool,
    offset: np.ndarray | None = None,
    **parameters: Any,
) -> Predictor:
    """`features` is an array, or a subset of the result of `bin_features`.

    With an `offset`, the trees predict the raw score to add to it: log odds if `is_binary`.
    """
    import lightgbm

    if np.ptp(target) == 0 and offset is None:
        return Blend(constant=target[0])
    objective = {"objective": "binary" if is_binary else "regression"}
    data = lightgbm.Dataset(features) if isinstance(features, np.ndarray) else features.construct()
    data.set_label(target).set_weight(weight / weight.mean()).set_init_score(offset)
    booster = lightgbm.train(
        DATASET_PARAMETERS | BOOSTING_PARAMETERS | objective | parameters, data
    )
    return Trees(text=booster.model_to_string(), is_raw=offset is not None)


def fit_effect_trees(
    features: np.ndarray, target: np.ndarray, weight: np.ndarray, is_binary: bool
) -> Predictor:
    """Uses fewer iterations and larger leaves, for a `target` that is mostly noise."""
    min_leaf_size = max(100, len(target) // 100)
    return fit_trees(
        features, target, weight, is_binary, num_iterations=50, min_data_in_leaf=min_leaf_size
    )


def fit_scaling(features: np.ndarray) -> Scaling:
    sample = features[:SCALING_SAMPLE_SIZE].astype(float)
    sample[:, np.isnan(sample).all(axis=0)] = 0
    low, high = np.nanquantile(sample, [0.002, 0.998], axis=0)
    clipped = np.clip(sample, low, high)
    return Scaling(
        low=low.tolist(),
        high=high.tolist(),
        centre=np.nanmean(clipped, axis=0).tolist(),
        spread=np.where(high > low, np.nanstd(clipped, axis=0), 1).tolist(),
        flagged=np.flatnonzero(np.isnan(features).any(axis=0)).tolist(),
    )


def fit_linear(
    features: np.ndarray, target: np.ndarray, weight: np.ndarray, is_binary: bool
) -> Predictor:
    from sklearn.linear_model import LogisticRegression, Ridge

    if np.ptp(target) == 0:
        return Blend(constant=target[0])
    scaling = fit_scaling(features)
    estimator = LogisticRegression(alpha=10, max_iter=500) if is_binary else Ridge(alpha=10)
    estimator.fit(scaling.transform(features), target, sample_weight=weight / weight.mean())
    linear = Linear(
        scaling=scaling,
        slopes=np.ravel(estimator.coef_).tolist(),
        intercept=float(np.ravel(estimator.intercept_)[0]),
    )
    return Logistic(score=linear) if is_binary else linear
