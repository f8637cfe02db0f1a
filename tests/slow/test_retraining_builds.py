"""Which model version a sequence of builds trains, serves and publishes."""

import re

import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from project_tables import build_table, read_table

FEATURES = ["loyal", "keen", "noise"]


def publish_version(project, **settings):
    project.build(**settings)
    (version,) = set(project.read_file("scores").model_version)
    return version


def test_retraining_pinning_and_rollback(tmp_path):
    project = DbtProject(tmp_path)
    project.write_input("experiment", make_campaign(seed=0), "a.parquet", features=FEATURES)
    first = publish_version(project)
    project.write_input("experiment", make_campaign(seed=1), "a.parquet")
    assert publish_version(project, retrain="never") == first
    assert (second := publish_version(project)) != first
    assert publish_version(project, pin=first) == first
    assert publish_version(project) == second
    assert publish_version(project, retrain="always") not in (first, second)
    log = project.build_models("int_uplift__uplift_model", pin="uplift-9", succeeds=False)
    assert re.search(f'no version "uplift-9".* "{first}"', log)


def test_neither_a_worse_model_nor_an_emptied_input_replaces_the_release(tmp_path):
    project = DbtProject(tmp_path)
    rows = make_campaign(20_000, effect=lambda rows: 0.45 * (rows.keen.abs() > 0.7))
    project.write_input("experiment", rows, "a.parquet", features=FEATURES)
    live_version = publish_version(project)
    project.build(learner="two_model_logistic", succeeds=False)
    message = project.get_check("model_quality").message
    assert f"clearly worse than the published {live_version}" in message
    assert set(project.read_file("scores").model_version) == {live_version}
    scores = build_table(project, "int_uplift__candidate_scores", retrain="never")
    assert set(scores.model_version) == {live_version}

    project.write_input("experiment", rows.head(0), "a.parquet")
    project.build(succeeds=False)
    assert project.get_check("release_integrity").status == "fail"
    assert len(read_table(project, "uplift_scores")) == len(project.read_file("scores")) == 20_000


@pytest.mark.parametrize(
    ("rows", "readout_count", "reason"),
    [
        (make_campaign(40), 1, "A model needs 200 an arm"),
        (
            make_campaign().assign(converted=lambda r: r.converted * (r.arm == "email")),
            1,
            "0 converted",
        ),
        (make_campaign().assign(arm="email"), 0, "one arm only"),
        (make_campaign().head(0), 0, "no readable rows"),
    ],
    ids=["40 rows", "no control conversions", "one arm", "no rows"],
)
def test_insufficient_data_gives_the_readout_and_a_reason(tmp_path, rows, readout_count, reason):
    project = DbtProject(tmp_path)
    project.write_input("experiment", rows, "a.parquet", features=FEATURES)
    project.build()
    assert len(project.read_file("experiment_results")) == readout_count
    assert read_table(project, "uplift_scores").empty
    assert reason in " ".join(project.read_file("checks").message)
