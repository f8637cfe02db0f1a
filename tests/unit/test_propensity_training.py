import json
import pickle
from datetime import timedelta

import numpy as np
import pytest
from model_training import AS_OF, MemoryState, simulate_experiment, simulate_snapshots
from scipy.special import expit
from scipy.stats import chi2, mannwhitneyu
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from persuadable.checks.propensity_quality import check_propensity_quality
from persuadable.errors import ConfigurationError
from persuadable.ml.reference import FALSE_ALARM_RATE, list_reference_bins
from persuadable.propensity.evaluation import compute_metrics
from persuadable.propensity.model import fit_platt_scaling
from persuadable.propensity.scoring import PREDICTION_SCHEMA, create_scorer
from persuadable.propensity.training import SelectedPropensityModel
from persuadable.records import from_table, to_table
from persuadable.store.choice import SelectedModel

ROWS = simulate_snapshots()


@pytest.fixture(scope="module")
def selected():
    return MemoryState().select_propensity(ROWS)


def test_platt_scaling_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    raw = random.normal(size=50_000)
    bought = random.random(50_000) < expit(0.7 * raw - 2)
    scaling = fit_platt_scaling(raw, bought)
    reference = LogisticRegression(alpha=0).fit(raw[:, None], bought)
    expected = (reference.coef_[0, 0], reference.intercept_[0])
    assert (scaling.slope, scaling.intercept) == pytest.approx(expected, abs=2e-3)


def test_metrics_from_tied_scores_agree_with_scikit_learn_and_scipy():
    random = np.random.default_rng(0)
    predicted = random.random(5_000).round(1)
    bought = 1 * (random.random(5_000) < predicted)
    auc, brier, _ = compute_metrics(predicted, bought)
    u_statistic = mannwhitneyu(predicted[bought == 1], predicted[bought == 0]).statistic
    assert auc == pytest.approx(u_statistic / bought.sum() / (1 - bought).sum())
    assert auc == pytest.approx(roc_auc_score(bought, predicted))
    assert brier == pytest.approx(brier_score_loss(bought, predicted))


def test_the_model_is_tested_on_later_weeks(selected):
    data = json.loads(selected.data)
    assert max(data["train"]) < min(data["calibrate"]) <= max(data["calibrate"]) < min(data["test"])
    assert "tenure_days" not in data["features"]
    (quality,) = selected.quality
    assert sum(decile.customer_count for decile in selected.reliability) == quality.test_count
    assert [each.status for each in check_propensity_quality(selected, None, None, 3)] == ["pass"]
    table = to_table([selected], SelectedPropensityModel)
    assert from_table(table, SelectedPropensityModel) == [selected]


def test_scoring_passes_its_keys_through(selected):
    scores = pickle.loads(pickle.dumps(create_scorer(selected.version)))(ROWS)
    assert scores.schema == PREDICTION_SCHEMA
    keys = ["customer_id", "as_of", "cache_key"]
    assert scores.select(keys) == ROWS.select(keys)
    assert scores["model_version"].unique().to_pylist() == [selected.model_version]
    assert np.isfinite(scores["raw_score"]).all()


def test_the_live_model_is_reused_for_ninety_days(selected):
    state = MemoryState()
    state.release(selected)
    assert state.select_propensity(None, AS_OF + timedelta(days=89)).version == selected.version
    assert state.select_propensity(ROWS, AS_OF + timedelta(days=90)).is_new
    assert state.select_propensity(ROWS, seed=1).is_new
    with pytest.raises(ConfigurationError, match="it predicts 7 days ahead"):
        state.select_propensity(None, retrain="never", outcome_days=14)


def test_too_few_purchases_give_a_reason():
    selected = MemoryState().select_propensity(simulate_snapshots(customer_count=20))
    (result,) = check_propensity_quality(selected, None, None, 3)
    assert result.status == "skipped"
    assert "They need 50 with a purchase" in result.finding


def test_a_worse_model_fails_against_the_live_one(selected):
    state = MemoryState()
    state.release(selected)
    worse = state.select_propensity(simulate_snapshots(slope=-0.8), retrain="always")
    load_version = state.get_registry("propensity").load_version
    assert check_propensity_quality(worse, load_version, lambda: ROWS, 3)[-1].status == "fail"


def test_the_noise_threshold_is_corrected_for_the_features_of_both_models(selected):
    uplift = MemoryState().select_uplift(simulate_experiment(1_000))
    bins = list_reference_bins([uplift, selected, SelectedModel()])
    assert {each.feature for each in bins if not each.is_modelled} == {"tenure_days"}
    keen_bins = [each for each in bins if each.feature == "keen"]
    assert sum(each.reference_count for each in keen_bins) == 1_000
    assert {(e.bin_set, e.model_kind) for e in keen_bins} == {(uplift.model_version, "uplift")}
    assert keen_bins[0].noise_chi_square == pytest.approx(chi2.isf(FALSE_ALARM_RATE / 6, 9))
