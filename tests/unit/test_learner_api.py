import pickle
import pkgutil
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from model_training import FEATURES, simulate_experiment
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError

from persuadable.config.settings import Settings
from persuadable.errors import InsufficientDataError
from persuadable.ml.predictors import find_bins
from persuadable.uplift import learners
from persuadable.uplift.learners import create_learner
from persuadable.uplift.learners.auto import AutoLearner
from persuadable.uplift.learners.class_transformation import ClassTransformationLearner
from persuadable.uplift.learners.two_model import TLearner
from persuadable.uplift.learners.two_model_logistic import LinearTLearner

LEARNER_NAMES = get_args(Settings.model_fields["learner"].annotation)
ROWS = simulate_experiment()
X, y, treatment = ROWS[FEATURES], ROWS.outcome, ROWS.treatment


@pytest.fixture(scope="module")
def fitted():
    return LinearTLearner().fit(X, y, treatment)


def test_the_settings_offer_every_learner_module():
    assert set(LEARNER_NAMES) == {module.name for module in pkgutil.iter_modules(learners.__path__)}


@pytest.mark.parametrize("name", LEARNER_NAMES)
def test_nulls_text_constants_and_unseen_categories_are_scored(name):
    frame = X.assign(
        loyal=X.loyal.where(X.noise > -1),
        keen=np.where(X.keen > 0, "yes, please", "never"),
        empty=np.nan,
        **{'a"b': 1, "group": None},
    )
    learner = clone(create_learner(name)).fit(frame, y, treatment)
    assert learner.model_.learner == name
    frame.loc[:9, "keen"] = "unseen"
    uplift = learner.predict(frame)
    assert uplift.shape == (len(frame),)
    assert (np.abs(uplift) <= 1).all()
    assert uplift[frame.keen == "yes, please"].mean() == pytest.approx(0.2, abs=0.05)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(learner)).predict(frame), uplift)


def test_frames_are_matched_by_name_and_arrays_by_position(fitted):
    expected = fitted.predict(X)
    np.testing.assert_array_equal(fitted.predict(ROWS.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(fitted.predict(X.to_numpy()), expected)
    from_array = LinearTLearner().fit(X.to_numpy(), y.tolist(), 1 * treatment.to_numpy())
    np.testing.assert_allclose(from_array.predict(X.to_numpy()), expected, atol=1e-6)
    assert list(fitted.feature_names_in_) == FEATURES
    assert not hasattr(from_array, "feature_names_in_")
    assert fitted.predict(X.head(0)).shape == (0,)


def test_integer_categories_match_after_pandas_converts_them_to_floats():
    codes = 1 * (X.keen > 0)
    learner = LinearTLearner().fit(X.assign(keen=pd.Categorical(codes)), y, treatment)
    np.testing.assert_array_equal(
        learner.predict(X.assign(keen=1.0 * codes)), learner.predict(X.assign(keen=codes))
    )


def test_several_treated_arms_give_one_column_each():
    arms = [0 if not is_treated else "ba"[index % 2] for index, is_treated in enumerate(treatment)]
    learner = LinearTLearner().fit(X, y, pd.Series(arms))
    assert learner.arms_ == ["a", "b"]
    assert learner.predict(X).shape == (len(X), 2)


def test_an_estimator_is_cloned_and_exposes_its_parameters():
    forest = RandomForestClassifier(n_estimators=3, max_features=None)
    learner = clone(TLearner(forest).set_params(estimator__max_depth=2))
    assert learner.get_params()["estimator__max_depth"] == 2
    uplift = learner.fit(X, y, treatment).predict(X)
    assert uplift[X.keen > 0].mean() == pytest.approx(0.2, abs=0.06)
    assert not hasattr(learner.estimator, "estimators_")


def test_the_core_count_does_not_change_a_prediction(monkeypatch):
    predictions = []
    for core_count in (1, 4):
        monkeypatch.setattr("os.process_cpu_count", lambda count=core_count: count)
        predictions.append(AutoLearner().fit(X, y, treatment).predict(X))
    np.testing.assert_array_equal(*predictions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X.keen}, "X must be two-dimensional"),
        ({"X": X[[]]}, "X has no columns"),
        ({"X": X[["keen", "keen"]]}, 'duplicate columns "keen"'),
        ({"X": X.assign(day=pd.Timestamp(0))}, 'X\\["day"\\] has dtype datetime'),
        ({"y": y[:10]}, "y has shape"),
        ({"y": y.where(y > 0)}, "y contains a missing"),
        ({"treatment": treatment + 1}, "0 or False for control"),
        ({"treatment": treatment * 0}, "at least one other value"),
        ({"probability": y}, "probability must be"),
    ],
)
def test_fit_names_an_invalid_argument(arguments, message):
    with pytest.raises(ValueError, match=message):
        TLearner().fit(**({"X": X, "y": y, "treatment": treatment} | arguments))


def test_fit_refuses_data_that_the_learner_cannot_model():
    with pytest.raises(InsufficientDataError, match=r"treatment=0 has .* needs 200 an arm"):
        TLearner().fit(X[:40], y[:40], treatment[:40])
    with pytest.raises(ValueError, match="needs y to be 0 or 1"):
        ClassTransformationLearner().fit(X, 2.5 * y, treatment)


def test_predict_names_an_invalid_argument(fitted):
    with pytest.raises(NotFittedError):
        TLearner().predict(X)
    with pytest.raises(ValueError, match='lacks the columns "keen"'):
        fitted.predict(X.drop(columns="keen"))
    with pytest.raises(ValueError, match="X has 2 columns"):
        fitted.predict(X.to_numpy()[:, :2])
    with pytest.raises(ValueError, match="must be numeric"):
        fitted.predict(X.assign(keen="yes"))


@pytest.mark.parametrize("edge_count", [0, 1, 2, 127, 128, 256])
def test_find_bins_agrees_with_numpy(edge_count):
    random = np.random.default_rng(edge_count)
    edges = np.sort(random.normal(size=edge_count))
    values = np.concatenate([random.normal(size=500), edges, [np.inf, -np.inf]])
    assert (find_bins(values, edges) == np.searchsorted(edges, values, "right")).all()
    assert find_bins(np.array([np.nan]), edges) == 0
