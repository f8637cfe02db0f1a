"""What `auto` borrows from upstream outcomes and from other arms."""

import numpy as np
import pytest
from scipy.special import expit

from persuadable import AutoLearner
from persuadable.uplift.model import UpliftModel


def simulate_funnel(do_extra_visits_buy, row_count=50_000):
    """About 11% visit and 2% buy. Returns the arguments of `fit`, the visits and the uplift."""
    random = np.random.default_rng(0)
    X, treatment = random.normal(size=(row_count, 6)), random.random(row_count) < 0.5
    visit_rate, extra_rate = expit(X[:, 0] / 2 - 2.4), 0.07 * (X[:, 1] > 0)
    purchase_rate, draw = expit(X[:, 2] / 2 - 1.7), random.random(row_count)
    visited = draw < visit_rate + treatment * extra_rate
    may_buy = visited if do_extra_visits_buy else draw < visit_rate
    y = may_buy & (random.random(row_count) < purchase_rate)
    return (X, y, treatment), visited, do_extra_visits_buy * extra_rate * purchase_rate


def compute_rmse(learner, X, expected):
    return np.sqrt(np.mean((learner.predict(X) - expected) ** 2))


def test_visits_lower_the_error_and_are_not_needed_to_score():
    arguments, visited, expected = simulate_funnel(True)
    metrics = {"visit": np.where(np.arange(len(visited)) % 10, visited, np.nan)}
    plain, learner = (AutoLearner().fit(*arguments, metrics=each) for each in (None, metrics))
    learner.model_ = UpliftModel.model_validate_json(learner.model_.model_dump_json())
    errors = [compute_rmse(each, arguments[0], expected) for each in (learner, plain)]
    assert errors[0] < 0.65 * errors[1]


def test_visits_that_buy_nothing_are_discounted():
    arguments, visited, expected = simulate_funnel(False)
    # Taken at face value, they would give an error of 0.008.
    assert (
        compute_rmse(AutoLearner().fit(*arguments, metrics=visited), arguments[0], expected) < 2e-3
    )


def test_metrics_that_repeat_the_outcome_or_ignore_it_change_nothing():
    (X, y, treatment), _, _ = simulate_funnel(True, 10_000)
    metrics = {"spend": 40.0 * y, "coin": X[:, 5] > 0, "empty": np.nan, "constant": 1}
    plain, learner = (AutoLearner().fit(X, y, treatment, metrics=m) for m in (None, metrics))
    np.testing.assert_array_equal(learner.predict(X), plain.predict(X))
    with pytest.raises(ValueError, match="metrics has 3 rows"):
        AutoLearner().fit(X, y, treatment, metrics=[0, 1, 1])


def test_arms_share_a_common_effect_and_an_opposite_arm_keeps_its_own():
    random = np.random.default_rng(0)
    X, arm = random.normal(size=(30_000, 10)), random.integers(0, 7, 30_000)
    expected = np.outer(X[:, 0] > 0.3, [0.07] * 5 + [-0.15])
    y = random.random(len(X)) < 0.25 + np.choose(arm, [0, *expected.T])
    uplift = AutoLearner().fit(X, y, arm).predict(X)
    alone = [
        AutoLearner().fit(X[mask], y[mask], arm[mask]).predict(X)
        for mask in (np.isin(arm, [0, index]) for index in range(1, 6))
    ]
    shared_error, own_error = (
        np.std(each - expected[:, :5]) for each in (uplift[:, :5], np.c_[*alone])
    )
    assert shared_error < 0.9 * own_error
    assert uplift[X[:, 0] > 0.3, 5].mean() == pytest.approx(-0.15, abs=0.04)
