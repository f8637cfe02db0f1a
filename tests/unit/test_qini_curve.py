from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from sklearn.metrics import auc

from persuadable.stats.estimates import BUCKETS
from persuadable.stats.qini import SHARES, compute_qini_curve

# scikit-uplift imports a function that scikit-learn has removed in favour of NumPy's.
with patch("sklearn.utils.extmath.stable_cumsum", partial(np.cumsum, dtype=float), create=True):
    from sklift.metrics import qini_curve, uplift_curve


def simulate_ranking(seed, row_count=5_003, treated_share=0.5):
    """The effect is 0.1 times the sign of the score, so the average effect is zero."""
    random = np.random.default_rng(seed)
    score, treated = random.normal(size=row_count), random.random(row_count) < treated_share
    return 1 * (random.random(row_count) < 0.3 + 0.1 * treated * np.sign(score)), score, 1 * treated


@pytest.mark.filterwarnings("ignore:.*stable_cumsum")
@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("treated_share", [0.5, 0.85])
def test_curves_agree_with_scikit_uplift(decimals, treated_share):
    outcome, score, treatment = simulate_ranking(0, treated_share=treated_share)
    arguments = (outcome, score.round(decimals), treatment)
    curve = compute_qini_curve(*arguments)
    for column, reference in (("incremental_outcome", uplift_curve), ("classic_qini", qini_curve)):
        expected = np.interp(SHARES * len(score), *reference(*arguments))
        np.testing.assert_allclose(curve.to_frame()[column], expected, atol=1e-8)
    counts, increments = uplift_curve(*arguments)
    assert curve.auuc == pytest.approx(auc(counts, increments) / len(score) ** 2, abs=2e-4)


def test_areas_match_a_known_truth():
    outcome, score, treatment = simulate_ranking(4, row_count=200_000)
    outcome = outcome + 0.05 * treatment
    curve, reverse = (compute_qini_curve(outcome, sign * score, treatment) for sign in (1, -1))
    assert curve.qini_interval[0] < 0.1 / 4 < curve.qini_interval[1]
    assert curve.auuc_interval[0] < 0.1 / 4 + 0.05 / 2 < curve.auuc_interval[1]
    _, low, high = curve.compare_qini(reverse)
    assert 0.04 < low < 0.05 < high < 0.06
    assert curve.compare_qini(curve) == (0, 0, 0)
    with pytest.raises(ValueError, match="row for row"):
        curve.compare_qini(compute_qini_curve(outcome[::-1], score, treatment))


def test_row_order_does_not_change_the_curve():
    outcome, score, treatment = simulate_ranking(1)
    first, second = (
        compute_qini_curve(
            outcome[rows], score.round(1)[rows], treatment[rows], bucket=rows % BUCKETS
        )
        for rows in (np.arange(len(score)), np.argsort(-outcome))
    )
    np.testing.assert_allclose(first.incremental_resamples, second.incremental_resamples)


def test_equal_scores_give_zero():
    outcome, score, treatment = simulate_ranking(2)
    order = np.argsort(-outcome)
    curve = compute_qini_curve(outcome[order], score * 0, treatment[order])
    assert curve.qini == pytest.approx(0, abs=1e-12)


def test_weights_remove_the_bias_of_unequal_probabilities():
    random = np.random.default_rng(3)
    is_loyal = random.random(40_000) < 0.5
    probability = np.where(is_loyal, 0.9, 0.2)
    treated = random.random(40_000) < probability
    outcome = random.random(40_000) < 0.1 + 0.4 * is_loyal
    weight = 1 / np.where(treated, probability, 1 - probability)
    curve = compute_qini_curve(outcome, is_loyal, treated, weight=weight)
    everyone = curve.to_frame().iloc[-1]
    assert everyone.ci_low < 0 < everyone.ci_high


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"treatment": [0, 1]}, "equal length"),
        ({"treatment": [0, 1, 2]}, "both 0 and 1"),
        ({"treatment": ["email", None, "control"]}, "both 0 and 1"),
        ({"score": [0.1, None, 0.3]}, "missing value"),
        ({"outcome": [0, np.nan, 1]}, "missing value"),
        ({"weight": [2, 0, 2]}, "weight must"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    valid = {"outcome": [0, 1, 1], "score": [0.1, 0.2, 0.3], "treatment": [0, 1, 1]}
    with pytest.raises(ValueError, match=message):
        compute_qini_curve(**valid | arguments)
