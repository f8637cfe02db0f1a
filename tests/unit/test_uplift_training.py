import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from model_training import (
    UPLIFT_CATALOG,
    MemoryState,
    create_run,
    simulate_experiment,
    to_training_set,
)
from sklearn.base import BaseEstimator

from persuadable.checks.uplift_quality import check_uplift_quality
from persuadable.config.campaigns import Campaign
from persuadable.errors import ConfigurationError
from persuadable.records import from_table, to_table
from persuadable.store.choice import SelectedModel
from persuadable.uplift.evidence import ModelEvidence, sum_by_band
from persuadable.uplift.model_arms import list_model_arms
from persuadable.uplift.profiles import compute_segment_profiles
from persuadable.uplift.reasons import create_explainer
from persuadable.uplift.scoring import PREDICTION_SCHEMA, create_scorer
from persuadable.uplift.training import SelectedUpliftModel

ROWS = simulate_experiment(20_000)
SMALL_ROWS = simulate_experiment(2_000)


@pytest.fixture(scope="module")
def selected():
    return MemoryState().select_uplift(ROWS, learner="auto", compare=["r_learner"])


def score_rows(selected, rows):
    table = to_training_set(rows)
    return pickle.loads(pickle.dumps(create_scorer(Campaign(), selected.version, table)))(table)


def check_quality(state, selected, rows, **run):
    load_version = state.get_registry("default").load_version
    return check_uplift_quality(
        selected, create_run(**run), load_version, lambda: to_training_set(rows), 3
    )


def test_the_row_survives_arrow_with_and_without_a_model(selected):
    for row in (selected, SelectedUpliftModel(reason="No data.")):
        table = to_table([row], SelectedUpliftModel)
        assert from_table(table, SelectedUpliftModel) == [row]
        assert from_table(table, SelectedModel)[0].version == row.version


def test_scores_recover_a_known_effect(selected):
    scores = score_rows(selected, ROWS)
    assert scores.schema == PREDICTION_SCHEMA
    scores, is_keen = scores.to_pandas(), ROWS.keen > 0
    assert scores.uplift[is_keen].mean() == pytest.approx(0.2, abs=0.03)
    assert scores.uplift[~is_keen].mean() == pytest.approx(0, abs=0.04)
    assert (scores.raw_uplift[is_keen] >= selected.arms[0].persuadable_from).mean() > 0.9
    assert scores.is_above_cutoff.mean() == pytest.approx(0.1, abs=0.01)
    assert [each.status for each in check_quality(MemoryState(), selected, None)] == ["pass"]


def test_the_evaluation_covers_the_true_values(selected):
    leaderboard = {entry.learner: entry for entry in selected.leaderboard}
    is_served = {name: entry.is_served for name, entry in leaderboard.items()}
    assert is_served == {"auto": True, "two_model": False, "r_learner": False}
    auto = leaderboard["auto"]
    assert auto.top_30_uplift_ci_low < 0.2 < auto.top_30_uplift_ci_high
    assert auto.calibration_slope_ci_low < 1 < auto.calibration_slope_ci_high
    assert auto.autoc == pytest.approx(0.1 * np.log(2), abs=0.03)
    assert auto.qini_over_propensity_ci_low > 0
    test_count = sum(decile.customer_count for decile in selected.deciles)
    assert test_count == max(point.customer_count for point in selected.qini)


def test_explanations_name_the_feature_that_drives_the_effect(selected):
    assert selected.drivers[0].feature == "keen"
    rule = max(selected.plain_rules, key=lambda rule: rule.effect)
    assert rule.rule.startswith("keen ≥")
    assert rule.ci_low < 0.2 < rule.ci_high
    contacts_frame = ROWS[ROWS.treatment & (ROWS.keen > 0.5)].head(100)
    contacts = to_training_set(contacts_frame)
    reasons = pickle.loads(pickle.dumps(create_explainer(selected.version, 1)))(
        contacts.append_column("campaign", pa.repeat("default", len(contacts)))
    )
    expected = [f"keen is high ({x:.{4 if x < 1 else 2}f}" for x in contacts_frame.keen]
    first_reasons = [text.split(")")[0] for text in reasons["reasons"].to_pylist()]
    assert first_reasons == [text.rstrip("0").rstrip(".") for text in expected]


def test_segment_profiles_hold_each_segments_mean(selected):
    rows = SMALL_ROWS.assign(arm="email", segment=np.where(SMALL_ROWS.keen > 0, "high", "low"))
    # The header's case may have changed since the model was trained.
    catalog = [replace(spec, feature=spec.feature.upper()) for spec in UPLIFT_CATALOG]
    profiles = compute_segment_profiles(to_training_set(rows), selected.drivers, catalog)
    means = {each.segment: each.mean for each in profiles if each.feature == "KEEN"}
    assert means == pytest.approx(rows.groupby("segment").keen.mean().to_dict())


def test_evidence_covers_a_lists_true_increment(selected):
    scores, is_keen = score_rows(selected, ROWS), (ROWS.keen > 0).to_numpy()
    raw, fold, hash_key = (scores[name].to_numpy() for name in ("raw_uplift", "fold", "hash_key"))
    evidence = ModelEvidence.from_version(selected.version, 1).uplift
    counts = sum_by_band(evidence.assign_bands(raw[:, None], fold, hash_key), is_keen[:, None])
    increment, error = evidence.estimate_increment(counts)
    assert abs(increment - 0.2 * is_keen.sum()) < 3 * error < increment / 2


def test_costs_are_matched_to_the_models_arms(selected):
    (arm,) = list_model_arms(selected.version, Campaign(contact_cost={"Email": 2}), {})
    assert (arm.arm, arm.contact_cost, arm.coupon_cost) == ("email", 2, 0)
    with pytest.raises(ConfigurationError, match='uplift_coupon_cost names "letter"'):
        list_model_arms(selected.version, Campaign(coupon_cost={"letter": 1}), {})
    with pytest.raises(ConfigurationError, match='gives no cost for "email"'):
        list_model_arms(selected.version, Campaign(contact_cost={"letter": 1}), {})


def test_opposite_effects_give_both_segments():
    rows = simulate_experiment(8_000, effect=lambda rows: 0.15 * np.sign(rows.keen))
    selected = MemoryState().select_uplift(rows, learner="auto")
    assert all(entry.qini_ci_low > 0 for entry in selected.leaderboard)
    assert selected.arms[0].sleeping_dog_up_to < selected.arms[0].persuadable_from


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (SMALL_ROWS.head(40), "A model needs 200 an arm"),
        (SMALL_ROWS.assign(outcome=SMALL_ROWS.outcome * SMALL_ROWS.treatment), "0 converted"),
        (SMALL_ROWS.assign(treatment=False), "No treated customer"),
    ],
)
def test_insufficient_data_gives_a_reason_and_no_model(rows, reason):
    state = MemoryState()
    selected = state.select_uplift(rows)
    assert selected == SelectedUpliftModel(campaign="default", reason=selected.reason)
    (result,) = check_quality(state, selected, None)
    assert result.status == "skipped"
    assert reason in result.finding


def test_a_small_arm_is_excluded_with_a_warning():
    arm = np.where(SMALL_ROWS.treatment, np.where(SMALL_ROWS.index < 50, "letter", "email"), "none")
    state = MemoryState()
    selected = state.select_uplift(SMALL_ROWS.assign(arm=arm), coupon_cost={"letter": 1})
    assert [arm.arm for arm in selected.arms] == ["email"]
    result = check_quality(state, selected, None)[0]
    assert (result.subject, result.status) == ("letter", "warn")


def test_row_order_does_not_change_the_version():
    first, second = (
        MemoryState().select_uplift(rows).version
        for rows in (SMALL_ROWS, SMALL_ROWS.sample(frac=1, random_state=0))
    )
    assert replace(first, created_at=second.created_at) == second


def test_a_customers_own_outcome_does_not_reach_their_score():
    rows = simulate_experiment(3_000, effect=lambda rows: 0)
    raw = score_rows(MemoryState().select_uplift(rows), rows).to_pandas().raw_uplift
    assert abs(raw[rows.treatment].corr(rows.outcome)) < 0.08


def test_a_worse_model_fails_against_the_live_one():
    rows = simulate_experiment(8_000, effect=lambda rows: 0.45 * (rows.keen.abs() > 0.7))
    state = MemoryState()
    live = state.release(state.select_uplift(rows))
    worse = state.select_uplift(rows, learner="two_model_logistic")
    result = check_quality(state, worse, rows)[-1]
    assert result.status == "fail"
    assert f"is clearly worse than the published {live.model_version}" in result.finding

    reseeded = replace(worse, recipe=json.dumps({"seed": 1}))
    assert "another seed" in check_quality(state, reseeded, None)[-1].finding
    changed = replace(worse, data_fingerprint="other")
    result = check_quality(state, changed, None, experiment_has_customer_id=False)[-1]
    assert result.status == "skipped"


class UntrustedEstimator(BaseEstimator):
    def fit(self, X, y):
        return self


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (f"{__name__}.UntrustedEstimator", "cannot be stored safely"),
        ("sklearn.nothing.Here", "cannot be fitted"),
        ("sklearn.linear_model.RidgeClassifier", "gives classes only"),
    ],
)
def test_an_unusable_estimator_is_refused(name, message):
    with pytest.raises(ConfigurationError, match=f"uplift_estimator: {name} {message}"):
        MemoryState().select_uplift(SMALL_ROWS, estimator={"name": name})


def test_reusing_a_version_imports_no_learner(tmp_path):
    state = MemoryState()
    state.store(state.select_uplift(SMALL_ROWS))
    path = tmp_path / "models.pickle"
    path.write_bytes(pickle.dumps(state.warehouse.read_arrow("from models")))
    script = f"""
import pathlib, pickle, sys
import model_training, persuadable.checks.uplift_quality, persuadable.propensity.scoring
from persuadable.config.campaigns import Campaign
from persuadable.uplift.scoring import create_scorer
state = model_training.MemoryState()
state.warehouse.append("models", pickle.loads(pathlib.Path({str(path)!r}).read_bytes()))
selected = state.select_uplift(model_training.simulate_experiment({len(SMALL_ROWS)}))
sample = model_training.to_training_set(model_training.simulate_experiment())
create_scorer(Campaign(), selected.version, sample)
assert not selected.is_new
assert not {{"sklearn", "lightgbm", "persuadable.uplift.learners"}} & set(sys.modules)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_propensity_ranking_holds_none_of_the_uplift():
    """`loyal` drives buying, and nothing else does in the control arm."""
    rows = simulate_experiment(20_000, effect=lambda rows: 0.5 * (rows.keen > 0))
    selected = MemoryState().select_uplift(rows)
    (entry,) = selected.leaderboard
    assert abs(entry.qini - entry.qini_over_propensity) < 0.3 * entry.qini


@pytest.mark.parametrize(
    ("effect", "size", "expected"),
    [(0, 40_000, True), (0, 1_000, False), (0.025, 8_000, False)],
)
def test_small_effect_needs_evidence(effect, size, expected):
    rows = simulate_experiment(size, effect=lambda rows: effect)
    (arm,) = MemoryState().select_uplift(rows, learner="auto").arms
    assert [arm.small_effect_above_mean > 0, arm.small_effect_below_mean > 0] == [expected] * 2


def test_score_without_active_training_rows_is_not_monitored():
    selected = MemoryState().select_uplift(SMALL_ROWS.assign(is_active=False))
    assert json.loads(selected.evaluation)["cutoffs"] == []
