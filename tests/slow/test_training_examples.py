"""The rows, splits and folds that the SQL gives to the uplift model."""

import numpy as np
import pandas as pd
import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from project_tables import build_table, read_check, read_table

FEATURES = ["loyal", "keen", "noise"]
ECONOMICS = {"value_per_conversion": 10, "contact_cost": 1, "holdback": 0, "exploration": 0}


def create_project(directory, rows, features=FEATURES, **settings):
    project = DbtProject(directory, **settings)
    project.write_input("experiment", rows, features=features)
    return project


def test_wide_experiment_is_sampled_by_its_number_of_values(tmp_path, monkeypatch):
    monkeypatch.setattr("persuadable.config.settings.MAX_TRAINING_VALUES", 12_000)
    examples = build_table(
        create_project(tmp_path, make_campaign()), "int_uplift__experiment_examples"
    )
    assert examples.is_training_example.sum() == pytest.approx(3_000, rel=0.05)


def test_row_order_changes_no_score_even_without_ids(tmp_path):
    rows = make_campaign(4_000).drop(columns="customer_id")
    results = []
    for name, ordered in (("first", rows), ("second", rows.sample(frac=1, random_state=0))):
        project = create_project(tmp_path / name, ordered)
        project.build_models("int_uplift__candidate_scores", "uplift_qini")
        uplifts = sorted(read_table(project, "int_uplift__candidate_scores").uplift)
        results.append((uplifts, read_table(project, "uplift_qini").drop(columns="model_version")))
    (first_uplifts, first_qini), (second_uplifts, second_qini) = results
    assert len(first_uplifts) == 4_000
    assert first_uplifts == second_uplifts
    pd.testing.assert_frame_equal(first_qini, second_qini)


def test_customers_own_outcome_does_not_reach_their_score(tmp_path):
    rows = make_campaign(3_000, effect=lambda rows: 0)
    project = create_project(tmp_path, rows, ["keen", "noise"], learner="two_model")
    scores = build_table(project, "int_uplift__candidate_scores")
    treated = scores.drop(columns="arm").merge(rows).query("arm == 'email'")
    assert abs(treated.raw_uplift.corr(treated.converted)) < 0.08


def test_nulls_text_constants_and_unseen_categories_all_score(tmp_path):
    rows = make_campaign()
    rows = rows.assign(
        loyal=rows.loyal.where(rows.noise > -1),
        keen=np.where(rows.keen > 0, "yes, please", "never"),
        empty=np.nan,
    ).assign(**{'a"b': 1, "group": None})
    customers = rows.head(2_000).assign(customer_id=[f"new{index}" for index in range(2_000)])
    customers.loc[:9, "keen"] = "unseen"
    project = DbtProject(tmp_path)
    project.write_input("experiment", rows, "a.parquet", features=["*"])
    project.write_input("customers", customers)
    scores = build_table(project, "int_uplift__candidate_scores")
    scores = scores.merge(customers[["customer_id", "keen"]])
    assert len(scores) == 2_000
    assert scores.treated_outcome.between(0, 1).all()
    assert scores.uplift[scores.keen == "yes, please"].mean() == pytest.approx(0.2, abs=0.05)


def test_contacts_break_even_and_need_consent_and_economics(tmp_path):
    rows = make_campaign(20_000)
    project = create_project(tmp_path, rows)
    project.write_input("customers", rows.assign(contactable=rows.noise > 0))
    project.build(**ECONOMICS)
    scores = project.read_file("scores").merge(rows[["customer_id", "keen", "noise"]])
    is_keen = scores.keen > 0
    assert scores.uplift[is_keen].mean() == pytest.approx(0.2, abs=0.03)
    assert scores.uplift[~is_keen].mean() == pytest.approx(0, abs=0.04)
    assert (scores.segment[is_keen] == "persuadable").mean() > 0.9
    expected_ids = set(scores.customer_id[(scores.uplift >= 0.1) & (scores.noise > 0)])
    assert set(project.read_file("contacts").customer_id) == expected_ids
    assert read_check(project, "model_quality").status == "pass"

    project.build()
    assert project.read_file("contacts").empty
    message = project.get_check("contact_list").message
    assert "uplift_value_per_conversion and uplift_contact_cost" in message
