"""Summarises the model as the leaves of a shallow decision tree, with their test-set effects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.encoding import Encoding
from persuadable.ml.inputs import ModelInput
from persuadable.uplift.model import UpliftModel
from persuadable.uplift.tables import PlainRule

SAMPLE_SIZE = 5_000


def _format_split(tree: Any, node: int, encoding: Encoding, features: np.ndarray) -> list[str]:
    """The conditions of the left and the right child."""
    values = features[:, tree.feature[node]]
    name, level = encoding.columns[tree.feature[node]]
    if level is not None:
        return [f"{name} is not {level}", f"{name} is {level}"]
    right_values = values[values > tree.threshold[node]]
    if not len(right_values):
        return [f"{name} is known", f"{name} is missing"]
    conditions = [f"{name} {operator} {right_values.min():,.4g}" for operator in "<≥"]
    if np.isnan(values).any():
        conditions[not tree.missing_go_to_left[node]] += " (or missing)"
    return conditions


def _iter_leaves(
    tree: Any, node: int, encoding: Encoding, features: np.ndarray
) -> Iterator[tuple[int, list[str]]]:
    """Each leaf under `node`, with the conditions on the path to it."""
    if tree.children_left[node] < 0:
        yield node, []
        return
    children = (tree.children_left[node], tree.children_right[node])
    conditions = _format_split(tree, node, encoding, features)
    for child, condition in zip(children, conditions, strict=True):
        for leaf, path in _iter_leaves(tree, child, encoding, features):
            yield leaf, [condition, *path]


def iter_plain_rules(
    model: UpliftModel, arm: str, train_inputs: ModelInput, test: ExperimentDataset
) -> Iterator[PlainRule]:
    from sklearn.tree import DecisionTreeRegressor

    sample = train_inputs[:SAMPLE_SIZE]
    predicted = model.arms[arm].effect.predict(sample)
    tree = DecisionTreeRegressor(
        max_depth=3,
        max_leaf_nodes=5,
        min_samples_leaf=0.05,
        # A split must explain a minimum share of the variance of both predictions and outcomes.
        min_impurity_decrease=max(0.03 * predicted.var(), 1e-5 * test.outcome.var()),
        random_state=0,
    ).fit(sample.features, predicted)
    test_leaves = tree.apply(test.inputs.features)
    for leaf, conditions in _iter_leaves(tree.tree_, 0, model.encoding, sample.features):
        if (mask := test_leaves == leaf).any():
            rule = " and ".join(conditions) or "everyone"
            yield PlainRule(arm, rule, mask.mean(), *test.estimate_effect(mask))
