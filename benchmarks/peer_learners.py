"""Fits the peers on one world, and prints each one's error and seconds as JSON.

Runs in the peers' own environment: peer_learners.py DIRECTORY [PEER ...]
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from causalml.inference.meta import BaseXClassifier, BaseXRegressor
from causalml.inference.tree import CausalRandomForestRegressor, UpliftRandomForestClassifier
from econml.dml import CausalForestDML
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold
from stochtree import BCFModel

type Scorer = Callable[[np.ndarray], np.ndarray]

FOLDS = KFold(5, shuffle=True, random_state=0)


def is_binary(y: np.ndarray) -> bool:
    return bool(np.isin(y, (0, 1)).all())


def get_objective(y: np.ndarray) -> str:
    return "binary" if is_binary(y) else "regression"


def fit_default_trees(x: np.ndarray, y: np.ndarray) -> Scorer:
    return LGBMRegressor(objective=get_objective(y), verbose=-1).fit(x, y).predict


def cross_validate_trees(data: lightgbm.Dataset, **parameters: object) -> tuple[float, list]:
    """Stops early by five-fold cross-validation. Returns the loss and each fold's booster."""
    result = lightgbm.cv(
        {"learning_rate": 0.05, "verbosity": -1, "feature_pre_filter": False} | parameters,
        data,
        num_boost_round=3_000,
        folds=FOLDS.split(data.data),
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
        return_cvbooster=True,
    )
    losses = next(values for name, values in result.items() if name.endswith("-mean"))
    return losses[-1], result["cvbooster"].boosters


def average_boosters(boosters: list) -> Scorer:
    return lambda new: np.mean([booster.predict(new) for booster in boosters], axis=0)


def fit_stopped_trees(x: np.ndarray, y: np.ndarray) -> list:
    """The better of small and default trees."""
    data, objective = lightgbm.Dataset(x, y, free_raw_data=False), get_objective(y)
    fits = [cross_validate_trees(data, objective=objective, num_leaves=size) for size in (8, 31)]
    return min(fits, key=lambda fit: fit[0])[1]


def fit_two_model(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    control, treated = (fit_default_trees(x[t == arm], y[t == arm]) for arm in (0, 1))
    return lambda new: treated(new) - control(new)


def fit_stopped_two_model(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    control, treated = (average_boosters(fit_stopped_trees(x[t == a], y[t == a])) for a in (0, 1))
    return lambda new: treated(new) - control(new)


def fit_tuned_r_learner(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    """Cross-validates the R-loss over the size of the trees, their leaves and their number."""
    residual, centred = y.astype(float), t - t.mean()
    for booster, (_, rows) in zip(fit_stopped_trees(x, y), FOLDS.split(x), strict=True):
        residual[rows] -= booster.predict(x[rows])
    data = lightgbm.Dataset(x, residual / centred, weight=centred**2, free_raw_data=False)
    fits = [
        cross_validate_trees(data, objective="regression", num_leaves=size, min_data_in_leaf=rows)
        for size in (2, 4, 16)
        for rows in (20, max(100, len(x) // 50))
    ]
    return average_boosters(min(fits, key=lambda fit: fit[0])[1])


def fit_single_model(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    predict = fit_default_trees(np.c_[x, t], y)
    return lambda new: np.subtract(*(predict(np.c_[new, np.full(len(new), a)]) for a in (1, 0)))


def fit_causalml_x(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    if is_binary(y):
        model = BaseXClassifier(LGBMClassifier(verbose=-1), LGBMRegressor(verbose=-1))
    else:
        model = BaseXRegressor(LGBMRegressor(verbose=-1))
    model.fit(X=x, treatment=t, y=y, p=np.full(len(x), t.mean()))
    return lambda new: model.predict(new, p=np.full(len(new), t.mean())).ravel()


def fit_causalml_forest(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    forest = UpliftRandomForestClassifier if is_binary(y) else CausalRandomForestRegressor
    model = forest(control_name="0", random_state=0)
    model.fit(X=x, treatment=t.astype(str), y=y)
    return lambda new: model.predict(new).ravel()


def fit_econml_forest(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    # The assignment probability is known, so the forest is spared from fitting it.
    model = CausalForestDML(
        model_y=LGBMRegressor(verbose=-1),
        model_t=DummyClassifier(),
        discrete_treatment=True,
        min_samples_leaf=50,
        max_depth=8,
        random_state=0,
    )
    return model.fit(y, t, X=x).effect


def fit_bcf(x: np.ndarray, t: np.ndarray, y: np.ndarray) -> Scorer:
    """stochtree's Bayesian causal forest, with its default priors and number of draws."""
    model = BCFModel()
    parameters = {"propensity_covariate": "none", "random_seed": 0}
    model.sample(x, t.astype(float), y.astype(float), general_params=parameters)
    return lambda new: model.predict(new, np.ones(len(new)), type="mean", terms="cate")


PEERS = {
    each.__name__.removeprefix("fit_"): each
    for each in (
        *(fit_two_model, fit_stopped_two_model, fit_single_model, fit_tuned_r_learner),
        *(fit_causalml_x, fit_causalml_forest, fit_econml_forest, fit_bcf),
    )
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    train, scored, truth = (
        pd.read_parquet(Path(sys.argv[1]) / f"{name}.parquet")
        for name in ("experiment", "customers", "truth")
    )
    features = pd.concat([train, scored])[scored.columns.drop("customer_id")]
    matrix = pd.get_dummies(features).to_numpy(float)
    outcome = train["converted" if "converted" in train else "revenue"].to_numpy()
    results = {}
    for name in sys.argv[2:] or PEERS:
        started = time.perf_counter()
        scorer = PEERS[name](matrix[: len(train)], 1 * (train.arm != "control").to_numpy(), outcome)
        seconds = time.perf_counter() - started
        error = np.ravel(scorer(matrix[len(train) :])) - truth.true_uplift.to_numpy()
        results[name] = {"error": float(np.sqrt(np.mean(error**2))), "seconds": seconds}
    print(json.dumps(results))
