"""A boosted R-learner of small trees, stopped early, for effects that no Bayesian form suits."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.estimators import BOOSTING_PARAMETERS, DATASET_PARAMETERS, fit_trees
from persuadable.uplift.learners.auto.pseudo_outcome import WeightedPseudoOutcome
from persuadable.uplift.learners.single_model import SLearner
from persuadable.uplift.learners.x_learner import XLearner

EARLY_STOPPING_ROUNDS = 5
SMALL_TREES = {"learning_rate": 0.2, "num_leaves": 4, "num_iterations": 400}
# The other folds are fitted only if the first one's trees earn this weight, with this z-score.
MIN_WEIGHT, MIN_Z = 0.25, 1.5
# Large trees are fitted only if small ones keep improving for this many rounds.
MIN_ROUNDS_FOR_LARGE_TREES = 40
fit_large_trees = functools.partial(fit_trees, num_leaves=31, learning_rate=0.1)


def _fit_first_fold(
    rows: ExperimentDataset, target: np.ndarray, parameters: dict[str, float]
) -> tuple[np.ndarray, int]:
    """The predictions for the rows of fold 0, and the number of rounds that suits them best."""
    import lightgbm

    weight = rows.weight / rows.weight.mean()
    training, held_out = (
        lightgbm.Dataset(rows.inputs[mask].features, target[mask], weight=weight[mask])
        for mask in (rows.fold != 0, rows.fold == 0)
    )
    booster = lightgbm.train(
        DATASET_PARAMETERS | BOOSTING_PARAMETERS | parameters,
        training,
        valid_sets=[held_out],
        callbacks=[lightgbm.early_stopping(EARLY_STOPPING_ROUNDS, verbose=False)],
    )
    features = rows.inputs[rows.fold == 0].features
    return np.asarray(booster.predict(features, num_threads=1)), booster.best_iteration


def iter_boosted_estimates(
    context: TrainingContext,
    arm: int,
    pseudo_outcome: WeightedPseudoOutcome,
    baseline: CrossFitPredictor,
) -> Iterator[CrossFitPredictor]:
    """Yields nothing if the trees add nothing to `baseline` on the first fold."""
    rows = replace(context.dataset.select_comparison(arm), weight=pseudo_outcome.precision)
    parameters: dict[str, Any] = SMALL_TREES | {"min_data_in_leaf": max(20, len(rows) // 200)}
    trial, round_count = _fit_first_fold(rows, pseudo_outcome.target, parameters)
    held_out = rows.select_rows(mask := rows.fold == 0)
    expected = baseline.predict(held_out.inputs, held_out.fold)
    weighted = held_out.weight * (trial - expected)
    score, information = (
        weighted @ (pseudo_outcome.target[mask] - expected),
        weighted @ (trial - expected),
    )
    if score <= max(MIN_WEIGHT * information, MIN_Z * np.sqrt(information)):
        return
    parameters["num_iterations"] = round_count
    yield context.cross_fit(functools.partial(fit_trees, **parameters), rows, pseudo_outcome.target)
    if round_count >= MIN_ROUNDS_FOR_LARGE_TREES and not context.spline:
        for learner in (SLearner(), XLearner()):
            yield learner.fit_effect(context, arm, fit_large_trees)
