"""Whatever happens to the log between builds, the incremental result equals a full rebuild."""

import time

import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from event_logs import START, edit_log, make_linked_log
from project_tables import read_table

from persuadable.datetimes import get_utc_now

DAY = pd.Timedelta(days=1)
MODELS = ("uplift_sessions", "uplift_features", "int_uplift__event_checks", "uplift_rejects")


def write_weekly_files(directory, log, suffix):
    """Leaves unchanged files as they are. A row's file follows from `loaded_at`."""
    directory.mkdir(exist_ok=True)
    for week, rows in log.groupby((log.loaded_at - START) // (7 * DAY) + 100):
        content = (
            rows.to_csv(index=False).encode() if suffix == "csv" else rows.to_parquet(index=False)
        )
        if not (path := directory / f"{week}.{suffix}").exists() or path.read_bytes() != content:
            path.write_bytes(content)
    return directory / f"*.{suffix}"


def create_ref_host(directory, path):
    """A project whose events are a table of the Parquet file `path`."""
    host = DbtProject(directory, events={"ref": "log"}).create_host()
    (host.directory / "models/log.sql").write_text(
        f"{{{{ config(materialized='table') }}}} from '{path}'"
    )
    return host


def build_results(project):
    project.build_models(*MODELS)
    return {name: project.query(f"from {name} order by all") for name in MODELS}


def assert_equals_full_rebuild(project, directory):
    settings = {name: value for name, value in project.settings.items() if name != "output_dir"}
    expected = build_results(DbtProject(directory, **settings))
    assert len(expected["uplift_features"]) > 100
    for name, table in build_results(project).items():
        pd.testing.assert_frame_equal(table, expected[name], check_exact=True, obj=name)


@pytest.mark.parametrize(
    ("seed", "suffix", "dropped_columns", "settings"),
    [
        (0, "parquet", [], {}),
        (1, "parquet", [], {"timezone": "Asia/Kolkata", "session_gap_minutes": 45}),
        (2, "csv", [], {"session_gap_minutes": 3_000}),
        (3, "parquet", ["anonymous_id", "event_id"], {"timezone": "Europe/Paris"}),
    ],
)
def test_random_edits(tmp_path, seed, suffix, dropped_columns, settings):
    random, log = np.random.default_rng(seed), make_linked_log(seed, days=126)
    project = DbtProject(tmp_path / "incremental", **settings)
    assigned_at = START + pd.to_timedelta(random.integers(90 * 1440, 125 * 1440, 40), unit="min")
    assignments = pd.DataFrame({"customer_id": range(40), "arm": ["control", "email"] * 20})
    project.write_input("experiment", assignments.assign(assigned_at=assigned_at))
    for step, last_day in enumerate([110, 111, 111, 112, 113, 120, 120]):
        log = edit_log(log, random, START + last_day * DAY)
        rows = log[log.loaded_at < START + last_day * DAY].drop(columns=dropped_columns)
        pattern = write_weekly_files(tmp_path / "log", rows, suffix)
        project.settings["events"] = {"file": pattern, "features": {"spent": "revenue"}}
        if step:
            assert_equals_full_rebuild(project, tmp_path / f"full{step}")
        else:
            project.build_models(*MODELS)


def test_random_edits_of_a_ref(tmp_path):
    random, log = np.random.default_rng(4), make_linked_log(4, days=100)
    host = create_ref_host(tmp_path / "host", path := tmp_path / "log.parquet")
    for last_day in (95, 96, 97):
        log = edit_log(log, random, START + last_day * DAY)
        log[log.loaded_at < START + last_day * DAY].to_parquet(path)
        actual = build_results(host)
    for name, table in build_results(DbtProject(tmp_path / "full", events={"file": path})).items():
        pd.testing.assert_frame_equal(actual[name], table, check_exact=True, obj=name)


def test_only_the_changed_days_of_a_ref_are_parsed_again(tmp_path):
    log = make_linked_log(0, days=30)
    log.to_parquet(path := tmp_path / "log.parquet")
    host = create_ref_host(tmp_path / "host", path)
    host.build_models("int_uplift__event_days")
    host.query("update int_uplift__event_days set unreadable_feature = 'kept'")
    log.loc[log.index[(log.occurred_at - START) // DAY == 9][0], "revenue"] = 123.0
    log.to_parquet(path)
    host.build_models("int_uplift__event_days")
    days = host.query("from int_uplift__event_days")
    assert set(days.day[days.unreadable_feature.isna()]) == {(START - pd.Timestamp(0)).days + 9}
    assert days.row_count.sum() == len(log)


def test_no_event_counts_twice_when_an_erased_customer_returns(tmp_path):
    log = make_linked_log(0, days=30).drop(columns="anonymous_id").dropna(subset="customer_id")
    project = DbtProject(tmp_path / "project")
    project.settings["events"] = {"file": write_weekly_files(tmp_path / "log", log, "parquet")}
    project.run_model("erasure", erase=["987654"])
    project.build_models("int_uplift__event_days")
    returned = log.tail(1).assign(customer_id=987654).astype(log.dtypes)
    returned.to_parquet(tmp_path / "log/999.parquet", index=False)
    project.build_models("int_uplift__event_days")
    assert project.query("from int_uplift__event_days").row_count.sum() == len(log)


def test_a_new_day_replaces_only_its_neighbours(tmp_path):
    log = make_linked_log(0, days=30).drop(columns="anonymous_id").dropna(subset="customer_id")
    log["loaded_at"] = log.occurred_at
    project = DbtProject(tmp_path / "project")
    pattern = write_weekly_files(tmp_path / "log", log[log.loaded_at < START + 28 * DAY], "parquet")
    project.settings["events"] = {"file": pattern}
    project.build_models("uplift_sessions")
    project.query("update int_uplift__event_days set unreadable_feature = 'kept'")
    project.query("update int_uplift__stored_events set order_id = 'kept'")
    project.query("update int_uplift__session_buckets set product_count = -1")
    write_weekly_files(tmp_path / "log", log[log.loaded_at < START + 29 * DAY], "parquet")
    project.build_models("uplift_sessions")

    def list_computed_days(table, day, condition):
        days = project.query(f"select distinct {day} from int_uplift__{table} where {condition}")
        return sorted(days.iloc[:, 0] - (START - pd.Timestamp(0)).days)

    assert list_computed_days("event_days", "day", "unreadable_feature is null") == [28]
    is_new = "order_id is distinct from 'kept'"
    assert list_computed_days("stored_events", "occurred_us // 86400000000", is_new) == [28]
    is_new = "product_count >= 0"
    assert list_computed_days("session_buckets", "started_us // 86400000000", is_new) == [27, 28]


def test_an_event_in_an_unchanged_file_counts_once_its_time_has_come(tmp_path):
    project = DbtProject(tmp_path)
    project.write_input("events", log := make_linked_log(0, days=10), "log.parquet")
    project.build_models("uplift_sessions")
    due_at = get_utc_now() + pd.Timedelta(seconds=20)
    pending = log.head(1).assign(customer_id="early", event_id=None, occurred_at=due_at)
    project.write_input("events", pd.concat([log, pending]), "log.parquet")
    project.build_models("uplift_sessions")
    assert "early" not in set(read_table(project, "uplift_sessions").customer_id)
    time.sleep(max((due_at - get_utc_now()).total_seconds(), 0))
    project.build_models("uplift_sessions")
    assert "early" in set(read_table(project, "uplift_sessions").customer_id)
