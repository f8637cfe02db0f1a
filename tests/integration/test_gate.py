"""What dbt itself prints, and that nothing gets round the gate."""

import shutil

import pandas as pd
import pytest
from campaigns import make_campaign, make_targeted_campaign
from dbt_project import DbtProject


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    """A release, and then a build on a campaign that went to likely buyers."""
    project = DbtProject(tmp_path_factory.mktemp("blocked"), learner="two_model_logistic")
    project.write_input("experiment", make_campaign(3_000), features=["loyal", "keen"])
    project.build()
    project.released_scores = project.read_file("scores")
    project.write_input("experiment", make_targeted_campaign(3_000))
    project.log = project.build(succeeds=False)
    return project


def test_a_failed_check_is_a_failed_dbt_test(blocked):
    assert "FAIL 1 covariate_balance " in blocked.log
    assert '"loyal" differs' in blocked.get_check("covariate_balance").message


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["run"], "a check failed"),
        (["build", "--select", "uplift_scores+"], "the selection leaves out"),
        (["build", "--empty"], "does not build with --empty"),
    ],
)
def test_no_command_gets_round_the_gate(blocked, tmp_path, arguments, reason):
    shutil.copytree(blocked.directory, tmp_path, dirs_exist_ok=True)
    project = DbtProject(tmp_path, **blocked.settings | {"output_dir": tmp_path / "output"})
    assert reason in project.run(*arguments, succeeds=False)
    pd.testing.assert_frame_equal(project.read_file("scores"), blocked.released_scores)
    pd.testing.assert_frame_equal(project.query("from uplift_scores"), blocked.released_scores)


def test_a_missing_file_is_one_message_without_a_traceback(tmp_path):
    log = DbtProject(tmp_path, experiment={"file": "nowhere.csv"}).build(succeeds=False)
    assert "uplift_experiment: no file matches" in log
    assert "Traceback" not in log
    assert "ERROR=1 " in log


def test_an_unwritable_output_directory_is_one_message(tmp_path):
    (tmp_path / "output").write_text("in the way")
    log = DbtProject(tmp_path).run_model("erasure", succeeds=False)
    assert "cannot be written" in log
    assert "Traceback" not in log


def test_planning_a_test_needs_no_data_and_writes_no_file(tmp_path):
    project = DbtProject(tmp_path, power={"baseline": 0.05, "effect": 0.01})
    assert "assign 16,310 customers" in project.run_model("sample_size")
    assert not project.output.exists()
