"""Known results on public data sets."""

import numpy as np
import pandas as pd
import pytest
from campaigns import get_hillstrom_input, get_insurance_input, get_online_retail_input
from dbt_project import DbtProject
from project_tables import build_table, read_table


def compute_tail_uplifts(qini, arm):
    """Held-out uplift in the top 30% and the bottom 20%."""
    curve = qini[(qini.ranking == "uplift") & (qini.arm == arm)].set_index("share_contacted")
    curve = curve[["incremental_outcome", "customer_count"]]
    top, bottom = curve.loc[0.3], curve.loc[1.0] - curve.loc[0.8]
    return [tail.incremental_outcome / tail.customer_count for tail in (top, bottom)]


def test_hillstrom_womens_email_works_on_buyers_of_womens_goods(tmp_path, data):
    project = DbtProject(tmp_path, experiment=get_hillstrom_input(data, "visit"))
    scores = build_table(project, "int_uplift__candidate_scores").query("arm == 'Womens E-Mail'")
    has_bought = pd.read_csv(data / "hillstrom.csv").womens[scores.customer_id.astype(int) - 1]
    mean_uplift = scores.uplift.groupby(has_bought.to_numpy()).mean()
    assert mean_uplift[1] - mean_uplift[0] >= 0.03


def test_hillstrom_visit_is_rejected_as_a_feature(tmp_path, data):
    project = DbtProject(
        tmp_path, experiment=get_hillstrom_input(data, features=["recency", "visit"])
    )
    project.build(succeeds=False)
    assert tuple(project.get_check("covariate_balance")[["subject", "status"]]) == ("visit", "fail")


def test_hillstrom_expected_profit_lies_inside_its_held_out_interval(tmp_path, data):
    project = DbtProject(tmp_path, experiment=get_hillstrom_input(data))
    project.build(value_per_conversion=46.55, contact_cost=0.1, budget=1_600)
    contacts = project.read_file("contacts")
    policy = project.read_file("policies").set_index("policy").loc["uplift"]
    assert 0 < 0.1 * len(contacts) <= 1_600
    assert policy.ci_low < contacts.expected_profit.sum() < policy.ci_high


def test_hillstrom_with_a_coupon_counts_it_and_names_both_profits(tmp_path, data):
    project = DbtProject(tmp_path, experiment=get_hillstrom_input(data))
    log = project.build(value_per_conversion=116, contact_cost=0.1, coupon_cost=10)
    results = project.read_file("experiment_results").set_index(["arm", "metric"])
    assert round(results.revenue_per_dollar["Mens E-Mail", "revenue"], 2) == 3.42
    policy = project.read_file("policies").set_index("policy").loc["uplift"]
    assert f"expected to earn {policy.promised_profit:,.0f}" in log
    assert f"alone put it at {policy.profit:,.0f}" in (project.output / "report.html").read_text()
    segments = project.read_file("scores").query("arm == 'Womens E-Mail'").segment
    assert set(segments) == {"uncertain"}


def test_insurance_campaign_gives_a_list(tmp_path, data):
    project = DbtProject(tmp_path, experiment=get_insurance_input(data))
    project.build(value_per_conversion=25, contact_cost=1)
    assert project.read_file("list_summary").ci_low.item() > 0
    assert len(project.read_file("contacts")) > 1_000


def test_insurance_campaign_helps_some_and_harms_others(tmp_path, data):
    project = DbtProject(tmp_path, experiment=get_insurance_input(data))
    curves = [build_table(project, "uplift_qini", seed=seed) for seed in range(5)]
    assert len({curve.model_version[0] for curve in curves}) == 5
    top, bottom = np.mean([compute_tail_uplifts(curve, "1") for curve in curves], axis=0)
    assert top >= 0.095
    assert bottom <= -0.13


def test_wikipedia_session_counts(tmp_path, data):
    columns = {"customer_id": "uuid", "occurred_at": "timestamp", "event_type": {"sql": "'read'"}}
    events = {"file": data / "wikipedia_reads.csv.gz", "columns": columns}
    project = DbtProject(tmp_path, events=events)
    project.build(session_gap_minutes=60)
    assert len(read_table(project, "uplift_sessions")) == 20_820
    assert len(build_table(project, "uplift_sessions", session_gap_minutes=30)) == 22_226


def test_ga4_sample_needs_only_its_preset(tmp_path, data):
    project = DbtProject(tmp_path, events={"file": data / "ga4_events.parquet", "preset": "ga4"})
    project.build()
    sessions = read_table(project, "uplift_sessions")
    assert sessions[["event_count", "purchase_count"]].sum().tolist() == [24_219, 624]


def test_online_retail_model_is_no_worse_than_recency_and_frequency(tmp_path, data):
    project = DbtProject(tmp_path, events=get_online_retail_input(data))
    project.build()  # The as-of time is a Friday, and the training snapshots are Mondays.
    quality = project.read_file("propensity_quality").iloc[0]
    assert quality.auc >= quality.baseline_auc
    assert quality.brier <= quality.baseline_brier
    assert "17850" in set(project.read_file("propensity").customer_id)


def test_online_retail_autumn_is_never_blocked_and_recalibrates(tmp_path, data):
    project = DbtProject(tmp_path, events=get_online_retail_input(data))
    statuses, previous = [], None
    for monday in pd.date_range("2011-09-05", "2011-12-05", freq="7D"):
        project.build(as_of=monday)
        statuses.append(project.get_check("calibration_drift").status)
        weekly = project.read_file("score_drift").set_index(["model_version", "period"])
        if previous is not None:
            shared = previous.index.intersection(weekly.index)
            pd.testing.assert_series_equal(
                weekly.mean_predicted[shared], previous.mean_predicted[shared]
            )
        previous = weekly

    assert "warn" in statuses
    assert len(read_table(project, "uplift_state_calibrators")) >= 1
    # The second model is trained once the first is 90 days old.
    assert len(project.read_file("models")) == 2


def test_cookie_cats_readout(tmp_path, data):
    experiment = {
        "file": data / "cookie_cats.csv",
        "columns": {"customer_id": "userid", "arm": "version"},
        "control": "gate_30",
        "metrics": ["retention_7", "retention_1", "sum_gamerounds"],
        "planned_size": 90_189,
    }
    project = DbtProject(tmp_path, experiment=experiment)
    project.build()
    results = project.read_file("experiment_results").set_index("metric")
    week, rounds = results.loc["retention_7"], results.loc["sum_gamerounds"]
    assert [week.effect, week.ci_low, week.ci_high] == pytest.approx(
        [-0.0082, -0.01328, -0.00312], abs=5e-6
    )
    assert (round(week.p_value, 4), week.verdict) == (0.0016, "worse")
    assert round(results.p_value["retention_1"], 3) == 0.074
    assert round(project.get_check("sample_ratio").value, 4) == 0.0086
    assert "One outlier, 49,854" in rounds.summary
    assert rounds.capped_ci_high - rounds.capped_ci_low < (rounds.ci_high - rounds.ci_low) / 2


def test_udacity_readout(tmp_path, data):
    columns = {"customer_id": "user_id", "arm": "group", "assigned_at": "timestamp"}
    experiment = {"file": data / "udacity_ab.csv.gz", "columns": columns}
    project = DbtProject(tmp_path, experiment=experiment)
    project.build()
    (row,) = project.read_file("experiment_results").itertuples()
    assert (row.treated_count, row.control_count, row.verdict) == (145_290, 145_294, "inconclusive")
    removed_counts = project.read_file("cleaning_steps").removed_count.tolist()
    assert removed_counts == [0, 0, 1_895 + 1_999, 0, 0]
