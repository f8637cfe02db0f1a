"""Sessions under other gaps, and the changes to a log that must not change a feature."""

import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from event_logs import START, compute_reference_sessions, make_random_log
from project_tables import build_table, read_table

DAY = pd.Timedelta(days=1)


def build_features(directory, rows, **settings):
    project = DbtProject(directory, **settings)
    project.write_input("events", rows, "log.parquet")
    features = build_table(project, "uplift_features")
    return project, features.set_index(["as_of", "customer_id"]).sort_index()


def combine_logs(seeds, seed_offset, ids_per_row):
    """Independent logs with duplicate event ids. Each seed has its own customers and ids."""
    logs = []
    for seed in seeds:
        rows = make_random_log(seed + seed_offset)
        ids = np.random.default_rng(seed).integers(0, ids_per_row * len(rows), len(rows))
        logs.append(
            rows.assign(customer_id=f"{seed}-" + rows.customer_id, event_id=ids + seed * 1_000_000)
        )
    return pd.concat(logs, ignore_index=True)


@pytest.mark.parametrize(("seed", "minutes"), list(enumerate([30, 10, 45, 0.5, 90, 1_440], 1)))
def test_sessions_match_the_reference(tmp_path, seed, minutes):
    rows = make_random_log(seed, days=10)
    timezone = "Asia/Kolkata" if seed % 2 else "UTC"
    project = DbtProject(tmp_path, session_gap_minutes=minutes, timezone=timezone)
    in_utc = rows.assign(occurred_at=rows.occurred_at.dt.tz_localize("UTC"))
    project.write_input("events", in_utc, "log.parquet")
    sessions = build_table(project, "uplift_sessions")
    actual = sessions[["customer_id", "started_at", "ended_at", "event_count"]].to_numpy().tolist()
    assert sorted(actual) == compute_reference_sessions(rows, pd.Timedelta(minutes=minutes))
    assert sessions.session_id.is_unique


@pytest.mark.parametrize("is_at_an_event", [False, True])
def test_nothing_from_the_as_of_time_on_changes_a_feature(tmp_path, is_at_an_event):
    rows = combine_logs(range(5), seed_offset=0, ids_per_row=5)
    as_of = START + 91 * DAY
    if is_at_an_event:
        as_of = rows.occurred_at[rows.occurred_at > START + 85 * DAY].iloc[0]
    past = rows[rows.loaded_at < as_of]
    other = combine_logs(range(5), seed_offset=100, ids_per_row=1)
    logs = [rows, past, pd.concat([other[other.loaded_at >= as_of], past])]
    expected, *variants = (
        build_features(tmp_path / str(index), log, as_of=as_of)[1].loc[as_of]
        for index, log in enumerate(logs)
    )
    assert len(expected) == 60
    for features in variants:
        pd.testing.assert_frame_equal(features, expected)


def test_bot_changes_no_other_customers_features(tmp_path):
    rows = make_random_log(0)
    times = START + 50 * DAY + pd.to_timedelta(np.arange(1_000_000), unit="s")
    bot = pd.DataFrame({"customer_id": "bot", "occurred_at": times, "event_type": "product_view"})
    _, expected = build_features(tmp_path / "without", rows)
    project, features = build_features(tmp_path / "with", pd.concat([rows, bot]))
    pd.testing.assert_frame_equal(features.drop("bot", level="customer_id"), expected)
    project.run("run", "--select", "uplift_sessions")
    assert read_table(project, "uplift_sessions").event_count.max() == 1_000_000
