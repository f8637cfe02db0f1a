"""Sessions and event cleaning, on one log in which each named customer is a case."""

import pandas as pd
import pytest
from event_logs import GAP, START, compute_reference_sessions, make_events, make_random_log
from project_tables import NonUtcProject, read_table

COLUMNS = ("customer_id", "occurred_at", "event_type", "order_id", "revenue", "event_id")
SINGLE_SESSIONS = {
    "across_midnight": ["2025-03-01 23:55", "2025-03-02 00:05"],
    "across_daylight_saving": ["2025-03-30 01:55", "2025-03-30 03:05"],
    "out_of_order": ["2025-03-01 10:00", "2025-03-01 10:50", "2025-03-01 10:25"],
}
ORDER_IDS = {"with_order_id": "o1", "without_order_id": None}
EDGE_CASES = make_events(
    *[(name, time, "search") for name, times in SINGLE_SESSIONS.items() for time in times],
    *[(name, START, "Purchase", order_id, 5.0) for name, order_id in ORDER_IDS.items()] * 10,
    *[(name, START, "refund", "r", 7.0) for name in ORDER_IDS],
    *[("duplicates", START, "bought", None, None, "e1")] * 3,
    *[("duplicates", START, "search")] * 2,
    (None, START, "search", None, None, "e2"),
    columns=COLUMNS,
)
RANDOM_LOG = make_random_log(0, days=10).replace({"event_type": {"page": "search"}})
LOG = pd.concat([RANDOM_LOG[list(COLUMNS[:-1])], EDGE_CASES])


def build_log(directory, rows):
    project = NonUtcProject(directory, timezone="Europe/Paris")
    project.write_input("events", rows, "log.parquet")
    project.build_models("uplift_sessions", "uplift_rejects", "int_uplift__event_checks")
    return project


def read_input_check(project, name):
    model = "int_uplift__input_checks" if name == "input_quality" else "int_uplift__event_checks"
    return project.query(f"from {model} where check_name = '{name}'").iloc[0]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return build_log(tmp_path_factory.mktemp("sessions"), LOG)


@pytest.fixture(scope="module")
def sessions(project):
    return read_table(project, "uplift_sessions")


def test_sessions_match_the_reference(sessions):
    in_utc = RANDOM_LOG.assign(occurred_at=RANDOM_LOG.occurred_at - pd.Timedelta(hours=1))
    actual = sessions[sessions.customer_id.isin(RANDOM_LOG.customer_id)]
    columns = ["customer_id", "started_at", "ended_at", "event_count"]
    assert sorted(actual[columns].to_numpy().tolist()) == compute_reference_sessions(in_utc, GAP)
    assert sessions.session_id.is_unique


@pytest.mark.parametrize("customer_id", SINGLE_SESSIONS)
def test_events_within_the_gap_are_one_session(sessions, customer_id):
    event_counts = sessions.event_count[sessions.customer_id == customer_id].tolist()
    assert event_counts == [len(SINGLE_SESSIONS[customer_id])]


@pytest.mark.parametrize("customer_id", ORDER_IDS)
def test_ten_lines_are_one_order_and_a_refund_lowers_revenue(sessions, customer_id):
    (session,) = sessions[sessions.customer_id == customer_id].itertuples()
    assert (session.order_count, session.refund_count, session.revenue) == (1, 1, 43)


def test_duplicates_count_once_and_anonymous_events_are_not_rejected(project, sessions):
    assert sessions.event_count[sessions.customer_id == "duplicates"].tolist() == [3]
    assert read_input_check(project, "input_quality").status == "pass"
    check = read_input_check(project, "event_types")
    assert check.status == "pass"
    assert (
        '1 anonymous events and 2 repeats are left out. These count as plain activity: "bought" (3)'
        in check.finding
    )


def test_log_without_a_known_purchase_name_warns(tmp_path):
    project = build_log(tmp_path, EDGE_CASES[EDGE_CASES.customer_id == "duplicates"])
    assert read_input_check(project, "event_types").status == "warn"


def test_impossible_times_are_rejected_and_do_not_move_the_as_of_time(project, tmp_path):
    impossible = make_events(("a", "2099-01-01", "search"), ("a", "1970-01-01", "search"))
    changed = build_log(tmp_path, pd.concat([LOG, impossible]))
    expected, actual = (
        read_table(each, "int_uplift__event_coverage").as_of.item() for each in (project, changed)
    )
    assert actual == expected
    assert sorted(read_table(changed, "uplift_rejects").input_row) == [len(LOG) + 1, len(LOG) + 2]
    assert read_input_check(changed, "input_quality").status == "warn"
