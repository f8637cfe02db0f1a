"""Unreadable and duplicate rows of the experiment, and settings that its arms contradict."""

import re

import pandas as pd
import pytest
from dbt_project import DbtProject
from project_tables import read_table

CLEAN_CSV = "customer_id,arm,converted,revenue\n007,control,0,0\n8,café,1,1234.5\n9,café,0,0\n"
REJECT_REASONS = {
    "10,control,2,0": "converted is 2.0, which is neither 0 nor 1",
    "11,control,maybe,0": 'converted is "maybe"',
    "12,control,,0": "converted is empty",
    "13,,0,0": "arm is empty",
    "14,control,1,": "revenue is empty",
    "15,control,1,12,50": "the row has 5 values",
    "16,control": "the row has 2 values",
    "1.23457E+15,control,0,0": "lost digits",
}


def create_project(directory, content, **keys):
    (directory / "a.csv").write_text(content)
    return DbtProject(directory, experiment={"file": directory / "a.csv"} | keys)


def read_status(project, check_name):
    checks = read_table(project, "int_uplift__input_checks")
    return checks.status[checks.check_name == check_name].item()


@pytest.mark.parametrize("is_large_file", [False, True])
def test_unreadable_row_is_listed_and_never_counted(tmp_path, monkeypatch, is_large_file):
    if is_large_file:
        monkeypatch.setattr("persuadable.ingest.tables.LARGE_FILE_BYTES", 0)
    project = create_project(tmp_path, CLEAN_CSV + "".join(f"{row}\n" for row in REJECT_REASONS))
    project.build_models("uplift_rejects", "int_uplift__outcomes")
    outcomes = project.query(
        "select customer_id, arm, converted, revenue from int_uplift__outcomes order by all"
    )
    assert outcomes.to_numpy().tolist() == [
        ["007", "control", 0, 0],
        ["8", "café", 1, 1234.5],
        ["9", "café", 0, 0],
    ]
    rejects = read_table(project, "uplift_rejects").sort_values("input_row")
    assert rejects.input_row.tolist() == list(range(4, 4 + len(REJECT_REASONS)))
    for actual, expected in zip(rejects.reject_reason, REJECT_REASONS.values(), strict=True):
        assert expected in actual
    assert read_status(project, "input_quality") == "fail"


def test_unusable_input_stops_with_one_message(tmp_path):
    project = create_project(tmp_path, CLEAN_CSV, control="none")
    log = project.build_models("int_uplift__arms", succeeds=False)
    assert re.search('matches no arm.* are "café", "control"', log)
    assert "Traceback" not in log
    assert "ERROR=1 " in log


def test_customer_counts_once_by_the_earliest_row(tmp_path):
    rows = pd.DataFrame(
        {
            "customer_id": [1.0, 1.0, 2.0, 2.0, 3.0],
            "arm": ["control", "Control", "control", "email", "email"],
            "assigned_at": pd.to_datetime([f"2026-01-0{day}" for day in (2, 1, 1, 1, 1)]),
            "converted": [0, 1, 0, 0, 0],
        }
    )
    project = DbtProject(tmp_path)
    project.write_input("experiment", rows, "a.parquet")
    project.build_models("int_uplift__outcomes", "int_uplift__input_checks")
    outcomes = project.query("select customer_id, converted from int_uplift__outcomes order by all")
    assert outcomes.to_numpy().tolist() == [["1", 1], ["3", 0]]
    assert read_status(project, "multiple_arms") == "fail"


def test_odd_feature_cell_and_unassigned_row_only_warn(tmp_path):
    rows = "".join(f"{n},{'control' if n % 2 else 'email'},{n % 3 // 2},30\n" for n in range(40))
    rows += "40,email,1,inf\n41,control,1,78 or older\n42,NA,1,30\n43,NA,,30\n"
    project = create_project(tmp_path, f"customer_id,arm,converted,age\n{rows}", features="age")
    project.build_models("int_uplift__input_checks", "uplift_cleaning_steps")
    checks = read_table(project, "int_uplift__input_checks").query("check_name == 'input_quality'")
    assert dict(zip(checks.subject, checks.status, strict=True)) == {
        "experiment": "pass",
        "experiment: features": "warn",
        "experiment: unassigned": "warn",
    }
    steps = read_table(project, "uplift_cleaning_steps").iloc[-1]
    assert (steps.removed_count, steps.remaining_count) == (2, 42)
