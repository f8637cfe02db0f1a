"""From an experiment to scores and a contact list, and what a later build may change."""

import re

import numpy as np
import pandas as pd
import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from project_tables import build_table, copy_project, read_table

from persuadable.store.state import TABLES, get_table_name

CUSTOMER_COUNT = 18_000


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The e-mail works where `keen` is positive, and the letter also where `loyal` is high."""
    rows = make_campaign(CUSTOMER_COUNT)
    rows.loc[rows.index[rows.arm == "email"][::2], "arm"] = "letter"
    rows.loc[(rows.arm == "letter") & (rows.loyal > 1), "converted"] = 1
    project = DbtProject(
        tmp_path_factory.mktemp("released"),
        dataset="shop",
        value_per_conversion=25,
        contact_cost={"email": 1, "letter": 2},
        coupon_cost={"letter": 1},
        budget=9_000,
    )
    split = {"control": 2, "email": 1, "letter": 1}
    project.write_input("experiment", rows, "a.parquet", features=["loyal", "keen"], split=split)
    project.build()
    return project


@pytest.fixture
def project(released, tmp_path):
    return copy_project(released, tmp_path)


def test_list_fills_its_budget_with_a_holdback_and_exploration(released):
    contacts = released.read_file("contacts")
    assert 8_900 < contacts.cost.sum() <= 9_000
    assert set(contacts.arm) == {"email", "letter"}
    assert contacts.is_exploration.mean() == pytest.approx(0.05, abs=0.003)
    decisions = read_table(released, "int_uplift__candidate_decisions")
    holdback_share = (decisions.decision == "hold_back").sum() / decisions.target_arm.count()
    assert holdback_share == pytest.approx(0.1, abs=0.01)
    assert set(decisions.customer_id[decisions.decision == "contact"]) == set(contacts.customer_id)


def test_each_arm_of_the_log_represents_everyone_when_weighted(released):
    log = read_table(released, "uplift_state_contacts")
    assert len(log) == CUSTOMER_COUNT
    assert set(log.arm) == {"control", "email", "letter"}
    assert log.probability.between(0, 1, "neither").all()
    weight = 1 / log.probability
    standard_errors = np.sqrt((weight * (weight - 1)).groupby(log.arm).sum())
    assert ((weight.groupby(log.arm).sum() - CUSTOMER_COUNT).abs() < 3 * standard_errors).all()


def test_reasons_name_the_effect_modifier(released):
    emailed = released.read_file("contacts").query("arm == 'email' and not is_exploration")
    assert emailed.reasons.str.contains("keen").mean() > 0.9


def test_building_twice_changes_nothing_and_appends_nothing(project):
    def read_tables():
        # The copy has an output directory of its own, which its first build records.
        names = [get_table_name(name) for name in TABLES if name != "output_directories"]
        files = {path.name: pd.read_parquet(path) for path in project.output.glob("*.parquet")}
        return files | {name: read_table(project, name) for name in names}

    expected = read_tables()
    project.build()
    actual = read_tables()
    assert actual.keys() == expected.keys()
    for name, table in actual.items():
        pd.testing.assert_frame_equal(table, expected[name], obj=name)


def test_state_of_a_newer_format_is_refused(project):
    project.query("update uplift_state_releases set format_version = 99")
    assert re.search(r"format version 99.* Upgrade Persuadable", project.build(succeeds=False))


def test_duplicate_customer_is_scored_once_by_the_first_readable_row(tmp_path):
    (tmp_path / "c.csv").write_text("customer_id,keen\na,1,1\na,2\na,-2\nb,-2\nc,1,1\n")
    project = DbtProject(tmp_path, customers={"file": tmp_path / "c.csv"})
    project.write_input("experiment", make_campaign(), "a.parquet", features=["keen"])
    scores = build_table(project, "int_uplift__candidate_scores").sort_values("customer_id")
    assert scores.customer_id.tolist() == ["a", "b"]
    assert scores.uplift.tolist() == pytest.approx([0.2, 0], abs=0.05)
