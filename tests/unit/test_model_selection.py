from datetime import timedelta

import pytest
from model_training import AS_OF, UPLIFT_CATALOG, MemoryState, simulate_experiment

from persuadable.checks.model_quality import check_availability
from persuadable.errors import ConfigurationError
from persuadable.records import get_schema
from persuadable.store.choice import SelectedModel
from persuadable.store.registry import ModelVersion
from persuadable.store.state import TABLES

OLD_ROWS, NEW_ROWS = simulate_experiment(1_000, seed=0), simulate_experiment(1_000, seed=1)


@pytest.fixture(scope="module")
def first():
    return MemoryState().select_uplift(OLD_ROWS)


@pytest.fixture
def state(first):
    """A state in which `first` is live."""
    state = MemoryState()
    state.release(first)
    return state


def test_the_records_have_the_columns_of_the_state_table():
    assert get_schema(ModelVersion) == TABLES["models"]
    assert list(get_schema(SelectedModel))[: len(TABLES["models"])] == list(TABLES["models"])


def test_training_stores_nothing():
    state = MemoryState()
    assert state.select_uplift(OLD_ROWS).is_new
    assert state.get_registry("default").summaries == []


def test_the_same_data_and_recipe_reuse_the_stored_version(state, first):
    selected = state.select_uplift(OLD_ROWS)
    assert (selected.version, selected.is_new) == (first.version, False)
    assert selected.baseline_version is None


def test_retraining_pinning_and_rollback(state, first):
    def release_version(**settings):
        return state.release(state.select_uplift(NEW_ROWS, **settings)).model_version

    assert release_version(retrain="never") == first.model_version
    second = release_version()
    assert second.startswith("uplift-2-")
    assert release_version(pin=first.model_version) == first.model_version
    assert release_version(retrain="never") == first.model_version
    assert release_version() == second
    assert release_version(retrain="always").startswith("uplift-3-")
    with pytest.raises(ConfigurationError, match=f'no version "uplift-9".* "{second}"'):
        release_version(pin="uplift-9")
    with pytest.raises(ConfigurationError, match="two models of one kind"):
        release_version(pin=[first.model_version, second])


def test_a_version_that_was_not_released_is_not_live(state, first):
    blocked = state.store(state.select_uplift(NEW_ROWS))
    assert blocked.baseline_version == first.model_version
    assert state.select_uplift(None, retrain="never").version == first.version


def test_another_data_set_sees_no_version(state):
    selected = state.select_uplift(None, {"dataset": "o'ther"}, retrain="never")
    assert selected.version is None
    assert "uplift_retrain is never" in selected.reason


def test_the_live_version_scores_when_training_is_impossible(state, first):
    selected = state.select_uplift(None, {"no_training_reason": "No rows."})
    assert (selected.version, selected.reason) == (first.version, "No rows.")
    assert [result.status for result in check_availability("uplift", selected)] == ["warn"]


@pytest.mark.parametrize(
    ("run", "arguments", "message"),
    [
        ({"as_of": AS_OF - timedelta(days=1)}, {}, "after the as-of time"),
        ({}, {"outcome": "revenue"}, "it predicts converted"),
        ({}, {"catalog": UPLIFT_CATALOG[1:]}, 'needs the features "loyal"'),
    ],
)
def test_an_incompatible_version_does_not_score(state, run, arguments, message):
    with pytest.raises(ConfigurationError, match=message):
        state.select_uplift(None, run, retrain="never", **arguments)
    untrainable = run | {"no_training_reason": "No rows."}
    assert state.select_uplift(None, untrainable, **arguments).version is None
