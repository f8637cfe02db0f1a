"""Builds that are killed while they write, or that race."""

import time

import pandas as pd
from campaigns import make_campaign
from dbt_project import DbtProcess

TIMEOUT_SECONDS = 300


def create_project(directory):
    return DbtProcess(
        directory,
        value_per_conversion=10,
        contact_cost=1,
        contact_gap_days=0,
        learner="two_model_logistic",
    )


def write_campaign(project, size):
    """Each size makes a different release, which its row count identifies."""
    project.write_input("experiment", make_campaign(4_000).head(size), features=["loyal", "keen"])


def assert_release_is_whole(project, size):
    tables = {path.stem: pd.read_parquet(path) for path in project.output.glob("*.parquet")}
    assert len(tables["uplift_scores"]) == size
    listed = pd.read_csv(project.output / "contacts.csv")
    assert set(listed.release_id) == set(tables["uplift_scores"].release_id)
    assert project.query("from uplift_release_log where is_live").score_count.item() == size


def test_a_build_killed_during_a_write_leaves_the_last_release(tmp_path):
    project, size = create_project(tmp_path), 3_000
    write_campaign(project, size)
    project.build()
    for file_name in ("uplift_checks.parquet", "uplift_scores.parquet", "uplift.duckdb"):
        write_campaign(project, size + 1)
        draft, deadline = project.output / f".{file_name}.part", time.monotonic() + TIMEOUT_SECONDS
        with project.start("build", "--quiet") as build:
            while not draft.exists() and build.poll() is None and time.monotonic() < deadline:
                time.sleep(0.001)
            build.kill()
        assert draft.exists(), "the kill did not interrupt a write"
        assert_release_is_whole(project, size)
        assert "Recorded" in project.run_model(
            "sendings", sent=project.query("from uplift_contacts").release_id[0]
        )
        assert not draft.exists()
        project.build()
        assert_release_is_whole(project, size := size + 1)


def test_the_second_of_two_builds_is_refused_with_one_message(tmp_path):
    project = create_project(tmp_path)
    write_campaign(project, 3_000)
    builds = [project.start("build") for _ in range(2)]
    logs = {build: build.communicate()[0] for build in builds}
    winner, loser = sorted(builds, key=lambda build: build.returncode)
    assert (winner.returncode, loser.returncode) == (0, 2), logs
    assert logs[loser].count("Another build or a BI tool is using") == 1
    assert "Traceback" not in logs[loser]
    assert_release_is_whole(project, 3_000)
    assert len(project.query("from uplift_release_log")) == len(project.read_file("models")) == 1
