"""Every learner recovers known effects."""

from typing import get_args

import numpy as np
import pytest
from model_training import FEATURES, simulate_experiment

from persuadable.config.settings import Settings
from persuadable.uplift.learners import create_learner

LEARNER_NAMES = get_args(Settings.model_fields["learner"].annotation)


def predict_details(learner, rows):
    return learner.model_.predict(rows[learner.model_.encoding.feature_names].to_numpy(np.float32))


@pytest.mark.parametrize("name", LEARNER_NAMES)
def test_two_treated_arms_with_per_row_probabilities(name):
    """Loyal customers are treated more often, which would bias an unweighted estimate."""
    rows, random = simulate_experiment(40_000), np.random.default_rng(1)
    is_loyal, is_keen = (rows.loyal > 0).to_numpy(), (rows.keen > 0).to_numpy()
    probabilities = np.where(is_loyal[:, None], [0.2, 0.4, 0.4], [0.6, 0.2, 0.2])
    arm = (random.random((len(rows), 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    rate = 0.15 + 0.4 * is_loyal + np.choose(arm, [0, 0.2 * is_keen, -0.1])
    outcome, probability = random.random(len(rows)) < rate, probabilities[rows.index, arm]
    learner = create_learner(name).fit(rows[FEATURES], outcome, arm, probability=probability)
    uplift = learner.predict(rows)
    # The best linear fit to a step of 0.2 is biased by 0.2 * (1/2 - 1/pi) = 0.036 on each side.
    tolerance = 0.05 if name == "two_model_logistic" else 0.035
    assert uplift[~is_keen].mean(axis=0) == pytest.approx([0, -0.1], abs=tolerance)
    assert uplift[is_keen].mean(axis=0) == pytest.approx([0.2, -0.1], abs=tolerance)
    assert predict_details(learner, rows).control_outcome.mean() == pytest.approx(0.35, abs=0.015)


@pytest.mark.parametrize("name", ["class_transformation", "x_learner", "auto"])
def test_an_uneven_split_with_no_effect_gives_no_uplift(name):
    rows = simulate_experiment(30_000, treated_share=0.85, effect=lambda rows: 0)
    learner = create_learner(name).fit(rows[FEATURES], rows.outcome, rows.treatment)
    (raw_uplift,) = predict_details(learner, rows).raw_uplift.values()
    assert raw_uplift.mean() == pytest.approx(0, abs=0.025)
    assert learner.predict(rows).std() < 0.01


@pytest.mark.parametrize("name", sorted(set(LEARNER_NAMES) - {"class_transformation"}))
def test_revenue_that_is_nearly_always_zero(name):
    rows, random = simulate_experiment(60_000), np.random.default_rng(1)
    is_keen = rows.keen > 0
    bought = random.random(len(rows)) < 0.005 + 0.02 * is_keen * rows.treatment
    revenue = bought * random.gamma(2, 50, len(rows))
    learner = create_learner(name).fit(rows[FEATURES], revenue, rows.treatment)
    uplift = learner.predict(rows)
    assert [uplift[~is_keen].mean(), uplift[is_keen].mean()] == pytest.approx([0, 2], abs=0.6)
    assert (predict_details(learner, rows).control_outcome + uplift).min() >= 0


def test_auto_has_a_lower_error_than_the_t_learner():
    train, test = simulate_experiment(20_000), simulate_experiment(5_000, seed=1)

    def compute_rmse(name):
        learner = create_learner(name).fit(train[FEATURES], train.outcome, train.treatment)
        return np.sqrt(np.mean((learner.predict(test) - 0.2 * (test.keen > 0)) ** 2))

    assert compute_rmse("auto") < 0.6 * compute_rmse("two_model")
