"""The spline that `auto` uses for amounts that the features predict well."""

import pickle

import numpy as np
import pandas as pd
import pytest

from persuadable import AutoLearner
from persuadable.ml.inputs import ModelInput
from persuadable.ml.splines.basis import Factor, KnotGrid, Shape
from persuadable.uplift.model import UpliftModel


def simulate_amounts(row_count, seed=0):
    """Returns the features, the mean control outcome, and the uplift."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(row_count, 6)), columns=list("abcdef"))
    X["count"] = random.poisson(3, row_count)
    X["f"] = X.f.where(X.f < 1)
    control = 3 * X.a * (X["count"] > 3) + 4 * X.b.clip(0)
    return X, control, 2 * X.c * (X["count"] <= 2) - 3 * X.f.isna()


def compute_rmse(actual, expected):
    return np.sqrt(np.mean(np.square(actual - expected)))


def test_the_grid_agrees_with_explicit_columns_and_stored_predictors():
    features = simulate_amounts(500)[0].assign(a=1e6, b=np.nan).to_numpy(np.float32)
    grid = KnotGrid(features, np.arange(1, 7))
    weights = np.random.default_rng(1).random((500, 2))
    products, inverse_norms = grid.compute_products(weights), grid.compute_inverse_norms(weights)
    assert grid.is_knot.sum(axis=1)[:2].tolist() == [0, 31]
    for column, knot in np.argwhere(grid.is_knot):
        for shape in Shape:
            factor, index = Factor(column, shape, knot), (shape, column, knot)
            values = grid.evaluate(factor)
            stored = grid.create_predictor(factor).predict(ModelInput(features))
            np.testing.assert_allclose(stored, values, atol=1e-9)
            np.testing.assert_allclose(products[index], values @ weights, atol=1e-2)
            if inverse_norms[index][0]:
                centred = values - np.average(values, weights=weights[:, 0])
                expected = 1 / (centred**2 @ weights[:, 0])
                assert inverse_norms[index][0] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("noise", "max_error"), [(1, 0.2), (0, 0.1)])
def test_interactions_are_recovered_where_amounts_are_negative_too(noise, max_error):
    (X, control, uplift), random = simulate_amounts(3_000), np.random.default_rng(1)
    treatment = random.random(len(X)) < 0.5
    y = control + treatment * uplift + noise * random.normal(size=len(X))
    learner = AutoLearner().fit(X, y, treatment)
    new, _, expected = simulate_amounts(3_000, seed=2)
    assert compute_rmse(learner.predict(new), expected) < max_error
    restored = pickle.loads(pickle.dumps(learner))
    restored.model_ = UpliftModel.model_validate_json(learner.model_.model_dump_json())
    np.testing.assert_array_equal(restored.predict(new), learner.predict(new))
    assert np.abs(learner.predict(new.assign(c=1e12))).max() < 15


def test_several_arms_with_unequal_probabilities():
    (X, control, uplift), random = simulate_amounts(12_000), np.random.default_rng(1)
    probabilities = np.where(X[["b"]] > 0, [0.2, 0.4, 0.4], [0.6, 0.2, 0.2])
    arm = (random.random((len(X), 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    expected = np.column_stack([uplift, uplift + X.d])
    y = control + np.choose(arm, [0, *expected.T]) + random.normal(size=len(X))
    learner = AutoLearner().fit(X, y, arm, probability=probabilities[X.index, arm])
    assert compute_rmse(learner.predict(X), expected) < 0.2


def test_no_effect_gives_no_uplift():
    (X, control, _), random = simulate_amounts(3_000), np.random.default_rng(1)
    y, treatment = control + random.normal(size=len(X)), random.random(len(X)) < 0.5
    assert compute_rmse(AutoLearner().fit(X, y, treatment).predict(X), 0) < 0.06
