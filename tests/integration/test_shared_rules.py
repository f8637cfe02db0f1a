"""Rules that are written in both SQL and Python must agree."""

import duckdb
import jinja2
import pandas as pd
import pytest
from campaigns import make_campaign
from dbt_project import ROOT, DbtProject
from event_logs import START, make_random_log
from project_tables import read_table

from persuadable.config.settings import EVENT_TYPES, Settings
from persuadable.ml.dataset import FOLD_COUNT
from persuadable.operations.loading import FEATURE_WINDOWS
from persuadable.stats.estimates import BUCKETS
from persuadable.text import normalise_name

SPELLINGS = [
    "Add To Cart",
    "ADD-TO_CART",
    "add \t to--cart",
    "addtocart",
    "add.to.cart",
    "add2cart",
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("rules"))
    names = pd.DataFrame({"event_type": [*SPELLINGS, *EVENT_TYPES]})
    rows = pd.concat([make_random_log(0), names.assign(customer_id="a", occurred_at=START)])
    project.write_input("events", rows, "log.parquet")
    project.write_input("experiment", make_campaign(), "a.parquet", features=["keen"])
    project.build_models("int_uplift__experiment_examples")
    return project


def test_event_types_have_the_same_names_and_order(project):
    codes = project.query(
        "select distinct event_type, event_type_name from int_uplift__event_types "
        "where event_type > 0 order by all"
    )
    assert codes.to_numpy().tolist() == [list(pair) for pair in enumerate(EVENT_TYPES, 1)]
    coverage = read_table(project, "int_uplift__event_coverage")
    signals = [name.removeprefix("has_") for name in coverage if name.startswith("has_")]
    assert signals == [*EVENT_TYPES, "device", "channel", "product", "revenue"]


def test_event_names_are_normalised_alike(project):
    types = read_table(project, "int_uplift__event_types")
    by_name = {normalise_name(name): name for name in EVENT_TYPES}
    assert set(SPELLINGS) <= set(types.event_name)
    expected = [by_name.get(normalise_name(name), "other") for name in types.event_name]
    assert types.event_type_name.tolist() == expected


def test_fold_and_bucket_counts_match(project):
    examples = read_table(project, "int_uplift__experiment_examples")
    assert set(examples.fold) == set(range(FOLD_COUNT))
    assert set(examples.bucket) == set(range(BUCKETS))


def test_split_is_30_percent_of_every_fold(project):
    examples = read_table(project, "int_uplift__experiment_examples")
    test_shares = examples.groupby("fold").is_test.mean().tolist()
    assert test_shares == pytest.approx([0.3] * FOLD_COUNT, abs=0.04)


def test_feature_windows_match(project):
    windows = project.query("from int_uplift__feature_catalog where window_days > 0").window_days
    assert set(windows) == set(FEATURE_WINDOWS)


@pytest.mark.parametrize("outcome", ["converted", "revenue"])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_coupon_redemptions_are_counted_alike(outcome, direction):
    experiment = {"ref": "rows", "metrics": [{"name": outcome, "direction": direction}]}
    settings = Settings(experiment=experiment, outcome=outcome)
    macros = jinja2.Template((ROOT / "macros/economics.sql").read_text()).module
    sql = macros.uplift_count_redemptions(0.25, outcome == "converted", settings.outcome_sign)
    assert duckdb.sql(f"select {sql}").fetchall() == [(settings.count_redemptions(0.25),)]
