"""Point-in-time features, propensity labels, and outcomes from the log."""

import numpy as np
import pandas as pd
import pytest
from event_logs import START, compute_reference_features, make_events, make_random_log
from project_tables import NonUtcProject, build_table, read_table

DAY = pd.Timedelta(days=1)
MONDAY = START + 91 * DAY


def make_assignments(times, customer_ids=None):
    indices = np.arange(len(times))
    return pd.DataFrame(
        {
            "customer_id": indices if customer_ids is None else customer_ids,
            "arm": np.where(indices % 2, "email", "control"),
            "assigned_at": times,
        }
    )


def create_project(directory, rows, assignments=None, **settings):
    project = NonUtcProject(directory, **settings)
    project.write_input("events", rows, "log.parquet")
    if assignments is not None:
        project.write_input("experiment", assignments, "assignments.parquet")
    return project


def select_as_of(features, as_of):
    return features[features.as_of == as_of].set_index("customer_id").sort_index()


@pytest.mark.parametrize(("seeds", "as_of"), [((0, 2), None), ((1, 3), "2025-04-14 13:07")])
def test_every_snapshot_assignment_and_score_matches_the_reference(tmp_path, seeds, as_of):
    logs, times = {}, {}
    for seed in seeds:
        for index, rows in make_random_log(seed).groupby("customer_id"):
            customer_id = f"{seed}-{index}"
            logs[customer_id] = rows.assign(customer_id=customer_id)
            # An assignment at an event's own time cuts a session in two.
            times[customer_id] = rows.occurred_at.iloc[seed]
    assignments = make_assignments(list(times.values()), list(times))
    project = create_project(tmp_path, pd.concat(logs.values()), assignments, as_of=as_of)
    features = build_table(project, "uplift_features")
    assert len(features) > 100 * len(seeds)
    for row in features.to_dict("records"):
        customer_id = row["customer_id"]
        for days in (28, 84):
            expected = compute_reference_features(
                logs[customer_id], customer_id, row["as_of"], days
            )
            actual = {name: row[f"{name}_{days}d"] for name in expected}
            assert actual == pytest.approx(expected, nan_ok=True), (customer_id, row["as_of"])


def test_scoring_snapshot_and_assignment_features_of_one_time_are_identical(tmp_path):
    rows = make_random_log(0)
    today = create_project(tmp_path / "today", rows, as_of=MONDAY)
    scoring = select_as_of(build_table(today, "uplift_features"), MONDAY)
    assignments = make_assignments([MONDAY] * 12)
    later = create_project(tmp_path / "later", rows, assignments)
    later.build_models("uplift_features", "int_uplift__experiment_examples")
    snapshot = select_as_of(read_table(later, "uplift_features"), MONDAY)
    assigned = read_table(later, "int_uplift__experiment_examples").set_index("customer_id")
    assert scoring.shape[0] == 12
    assert scoring.shape[1] > 50
    pd.testing.assert_frame_equal(snapshot, scoring)
    names = scoring.columns.drop("as_of")
    pd.testing.assert_frame_equal(assigned.loc[scoring.index, names], scoring[names])


def test_orders_only_log_omits_unsupported_features_and_takes_a_custom_one(tmp_path):
    rows = make_random_log(0, days=40)[["customer_id", "occurred_at"]].assign(units=2)
    unknown_customers = make_assignments([START + 30 * DAY] * 12, list("abcdefghijkl"))
    project = create_project(tmp_path, rows, unknown_customers)
    project.settings["events"] |= {
        "columns": {"event_type": {"sql": "'purchase'"}},
        "features": {"units": "units"},
    }
    project.build_models(
        "uplift_features", "int_uplift__propensity_model", "int_uplift__event_checks"
    )
    features = read_table(project, "uplift_features")
    assert {"orders_28d", "tenure_days"} <= set(features)
    assert not {"orders_84d", "searches_28d", "mobile_share_28d", "revenue_7d"} & set(features)
    assert (features.units_28d == 2 * features.events_28d).all()
    reason = read_table(project, "int_uplift__propensity_model").reason.item()
    assert "covers 40 days, and a propensity model needs 70" in reason
    id_match = project.query("from int_uplift__event_checks where check_name = 'id_match'")
    assert id_match.status.item() == "warn"


def test_outcome_window_runs_from_the_first_exposure_and_must_have_closed(tmp_path):
    rows = make_events(
        ("before", "2025-01-09 23:59", "purchase", 1.0),
        ("start", "2025-01-10 00:00", "purchase", 20.0),
        ("start", "2025-01-12 00:00", "refund", 5.0),
        ("end", "2025-01-17 00:00", "purchase", 1.0),
        ("open", "2025-01-19 23:00", "purchase", 1.0),
        ("after_first", "2025-01-10 00:00", "purchase", 2.0),
        ("after_second", "2025-01-17 00:00", "purchase", 2.0),
        columns=("customer_id", "occurred_at", "event_type", "revenue"),
    )
    first = pd.Timestamp("2025-01-10")
    exposures = [("before", first), ("start", first), ("end", first), ("open", first + 9 * DAY)]
    for customer_id in ("after_first", "after_second"):
        exposures += [(customer_id, first + 2 * DAY), (customer_id, first)]
    assignments = pd.DataFrame(exposures, columns=["customer_id", "assigned_at"])
    project = create_project(tmp_path, rows, assignments.assign(arm="control"))
    outcomes = build_table(project, "int_uplift__outcomes").set_index("customer_id")
    expected = {"before": 0, "start": 15, "end": 0, "open": np.nan}
    expected = pd.Series(expected | {"after_first": 2, "after_second": 0}).sort_index()
    np.testing.assert_array_equal(outcomes.revenue.sort_index(), expected)
    np.testing.assert_array_equal(outcomes.converted.sort_index().astype(float), np.sign(expected))
