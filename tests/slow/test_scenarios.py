"""The demo's scenarios, each after a steady release."""

import pandas as pd
import pytest
from dbt_project import DbtProject
from project_tables import copy_project, read_check


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("steady"), demo_customers=12_000)
    project.build(demo_scenario="steady")
    return project


@pytest.fixture
def project(released, tmp_path):
    return copy_project(released, tmp_path)


def test_redesign_blocks_the_release_until_a_healthy_build(project):
    published_scores = project.read_file("scores")
    project.build(demo_scenario="redesign", succeeds=False)
    drift = project.query("from uplift_feature_drift where is_latest").set_index("feature")
    assert drift.psi["views_per_visit_28d"] > 1
    assert "Look at the tracking before the model" in project.get_check("feature_drift").message
    assert project.get_check("score_drift").status == "warn"
    assert len(published_scores)
    pd.testing.assert_frame_equal(project.read_file("scores"), published_scores)
    project.build(demo_scenario="steady")


@pytest.mark.parametrize(
    ("scenario", "check_name", "expected_status"),
    [
        ("broken_tag", "event_volume", "fail"),
        ("non_random", "covariate_balance", "fail"),
        ("buying_rate", "calibration_drift", "warn"),
    ],
)
def test_scenario_triggers_its_check(project, scenario, check_name, expected_status):
    project.build_models("uplift_checks", demo_scenario=scenario)
    assert read_check(project, check_name).status == expected_status
