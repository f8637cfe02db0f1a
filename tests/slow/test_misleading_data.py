"""Situations in which a naive analysis gives a confident, wrong answer."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from campaigns import make_campaign
from dbt_project import DbtProject
from event_logs import START
from project_tables import build_table, read_table

DAY = pd.Timedelta(days=1)
ECONOMICS = {"value_per_conversion": 25, "contact_cost": 1}


def make_visits(random, customer_ids, first_day, last_day, rate=0.25):
    """`rate` is each customer's mean number of visits a day. A fifth of the visits buy."""
    visitors = np.repeat(
        customer_ids, random.poisson(rate * (last_day - first_day), len(customer_ids))
    )
    return pd.DataFrame(
        {
            "customer_id": visitors,
            "occurred_at": START + random.uniform(first_day, last_day, len(visitors)) * DAY,
            "event_type": np.where(random.random(len(visitors)) < 0.2, "purchase", "page_view"),
            "revenue": 50,
        }
    )


def test_ramp_up_is_blocked_until_its_probabilities_are_mapped(tmp_path):
    random, day = np.random.default_rng(0), np.arange(20_000) % 14
    share = np.where(day < 7, 0.1, 0.9)
    is_treated = random.random(len(day)) < share
    rows = pd.DataFrame(
        {
            "arm": np.where(is_treated, "email", "control"),
            "assigned_at": START + day * DAY,
            "chance": np.where(is_treated, share, 1 - share),
            "converted": 1 * (random.random(len(day)) < 0.1 + 0.01 * day),
            "age": random.uniform(20, 60, len(day)),
        }
    )
    project = DbtProject(tmp_path, **ECONOMICS)
    project.write_input("experiment", rows, features="age")
    project.build(succeeds=False)
    assert "columns.probability" in project.get_check("sample_ratio").message
    assert project.read_file("experiment_results").verdict.tolist() == ["invalid"]
    project.write_input("experiment", rows, columns={"probability": "chance"})
    log = project.build()
    assert project.read_file("experiment_results").verdict.tolist() == ["inconclusive"]
    assert project.read_file("contacts").empty
    assert "There is no contact list. The experiment does not show that a list pays." in log
    assert project.read_file("list_summary").no_list_reason.item() in log
    assert set(project.read_file("decisions").decision) == {"no_contact"}
    assert read_table(project, "uplift_state_contacts").empty


@pytest.mark.parametrize(("has_times", "expected"), [(True, "inconclusive"), (False, "invalid")])
def test_buyers_in_two_arms_give_no_win(tmp_path, has_times, expected):
    rows = make_campaign(100_000, treated_share=0.9, effect=lambda rows: 0).assign(
        assigned_at=START
    )
    switched = rows.query("arm == 'control' and converted == 1").head(600)
    rows = pd.concat([switched.assign(arm="email", assigned_at=START + DAY), rows])
    project = DbtProject(tmp_path)
    rows = rows if has_times else rows.drop(columns="assigned_at")
    project.write_input("experiment", rows, "a.parquet", split={"email": 9, "control": 1})
    (result,) = build_table(project, "uplift_experiment_results").itertuples()
    assert result.verdict == expected
    assert result.treated_count + result.control_count == 100_000 - 600 * (not has_times)


def test_lapsed_customers_are_only_explored_and_not_promised(tmp_path):
    random, rows = np.random.default_rng(0), make_campaign(6_000, effect=lambda rows: 0.15)
    lapsed_ids = [f"lapsed{number}" for number in range(9_000)]
    project = DbtProject(tmp_path, **ECONOMICS)
    project.write_input("events", make_visits(random, rows.customer_id, 0, 140), "events.parquet")
    project.write_input(
        "customers", pd.DataFrame({"customer_id": [*rows.customer_id, *lapsed_ids]})
    )
    project.write_input("experiment", rows.assign(assigned_at=START + 119 * DAY), "a.parquet")
    project.build()
    decisions = project.read_file("decisions").set_index("customer_id")
    lapsed = decisions[decisions.index.str.startswith("lapsed")]
    assert set(lapsed.reason) == {
        "unlike the customers in the experiment",
        "drawn at random, to keep learning",
    }
    contacts = project.read_file("contacts")
    is_lapsed = contacts.customer_id.str.startswith("lapsed")
    assert (~is_lapsed).sum() > 0.85 * len(rows)
    assert set(contacts.expected_profit[is_lapsed]) == {-1}
    summary = project.read_file("list_summary").iloc[0]
    assert summary.promised_profit == pytest.approx(contacts.expected_profit.sum())
    effect = rows.groupby("arm").converted.mean().diff()["email"]
    expected = 25 * effect * (~is_lapsed).sum() - len(contacts)
    assert [summary.promised_profit, summary.profit] == pytest.approx([expected] * 2, rel=0.1)


def test_customers_who_churn_less_are_persuadable_and_listed(tmp_path):
    rows = make_campaign(effect=lambda rows: -0.2 * (rows.keen > 0))
    project = DbtProject(tmp_path, coupon_cost=2, **ECONOMICS)
    metrics = [{"name": "converted", "direction": "lower"}]
    project.write_input("experiment", rows, features=["loyal", "keen"], metrics=metrics)
    project.build()
    scores = project.read_file("scores").merge(rows, on="customer_id")
    assert (scores.segment[scores.keen > 0] == "persuadable").mean() > 0.9
    assert "sleeping_dog" not in set(scores.segment)
    assert scores.uplift[scores.keen > 0].mean() == pytest.approx(-0.2, abs=0.04)
    qini = project.read_file("qini").query("ranking == 'uplift' and share_contacted == 0.5")
    assert qini.ci_low.item() < 0.2 * qini.customer_count.item() < qini.ci_high.item()
    assert project.get_check("model_quality").status == "pass"
    contacts = project.read_file("contacts").merge(rows, on="customer_id")
    assert len(contacts) > 3_000
    assert contacts.reasons[~contacts.is_exploration].str.contains("keen").mean() > 0.9
    effect = 0.2 * (contacts.keen > 0)
    retention = 0.75 - 0.15 * (contacts.loyal > 0) + effect
    summary = project.read_file("list_summary").iloc[0]
    assert summary.ci_low < (25 * effect - 1 - 2 * retention).sum() < summary.ci_high


def test_given_outcomes_are_running_until_their_window_closes(tmp_path):
    yesterday = pd.Timestamp.now("UTC").tz_localize(None) - DAY
    project = DbtProject(tmp_path, **ECONOMICS)
    project.write_input(
        "experiment", make_campaign().assign(assigned_at=yesterday), features="keen"
    )
    project.build()
    (result,) = project.read_file("experiment_results").itertuples()
    assert (result.verdict, result.days_left) == ("running", 6)
    assert project.read_file("contacts").empty
    assert build_table(project, "uplift_experiment_results", outcome_days=1).verdict[0] == "better"


def test_log_that_starts_at_assignment_raises_no_score_drift(tmp_path):
    rows = make_campaign(2_000).assign(assigned_at=START)
    project = DbtProject(tmp_path)
    project.write_input("experiment", rows.drop(columns="converted"), features="keen")
    events = make_visits(np.random.default_rng(0), rows.customer_id, 0, 10)
    project.write_input("events", events, "events.parquet")
    project.build()
    assert len(project.read_file("scores")) == len(rows)
    assert project.get_check("score_drift").status == "skipped"


def test_peak_week_is_named_with_a_line_that_accepts_it(tmp_path):
    random, customer_ids = np.random.default_rng(0), np.arange(3_000)
    events = [make_visits(random, customer_ids, *days, rate=0.5) for days in ((0, 119), (112, 119))]
    project = DbtProject(tmp_path)
    project.write_input("events", pd.concat(events), "events.parquet")
    project.build(succeeds=False)
    message = project.get_check("feature_drift").message
    assert "was a peak, with 2.0 times" in message
    assert "runbook on retraining" not in message
    accept = yaml.safe_load(re.search(r"uplift_accept: (\[.*\])", message)[1])
    project.build(accept=accept)
    project.build(accept=[accept[0] | {"since": accept[0]["until"]}], succeeds=False)


def test_sent_list_has_one_answer_and_stays_open_until_its_window_closes(tmp_path):
    random, rows = np.random.default_rng(0), make_campaign(12_000)
    rows.loc[rows.index[rows.arm == "email"][::2], "arm"] = "letter"
    rows.loc[(rows.arm == "letter") & (rows.loyal > 1), "converted"] = 1
    project = DbtProject(
        tmp_path, outcome_days=30, coupon_cost={"letter": 2}, as_of=START + 35 * DAY, **ECONOMICS
    )
    split = {"control": 2, "email": 1, "letter": 1}
    project.write_input("experiment", rows, features=["loyal", "keen"], split=split)
    events = [make_visits(random, rows.customer_id, 0, 90, rate=0.05)]

    def send_list(day):
        contacts = project.read_file("contacts").merge(rows[["customer_id", "keen"]])
        sent = {"release": contacts.release_id[0], "at": START + day * DAY}
        project.run_model("sendings", sent=sent)
        buyers = contacts[random.random(len(contacts)) < 0.4 * (contacts.keen > 0)][["customer_id"]]
        bought_at = START + (day + 1) * DAY
        events.append(buyers.assign(occurred_at=bought_at, event_type="purchase", revenue=50))
        return contacts

    def build_at(day):
        project.write_input("events", pd.concat(events), "events.parquet")
        project.build(as_of=START + day * DAY)
        return project.read_file("ledger").set_index("release_id")

    build_at(35)
    contacts = send_list(35)
    release_id, true_revenue = contacts.release_id[0], 50 * 0.4 * (contacts.keen > 0).sum()
    entry = build_at(49).loc[release_id]
    assert entry.status == "open"
    assert entry.delivered_conversions_ci_low > 0
    results = project.read_file("experiment_results")
    assert set(results.verdict[results.experiment_id == release_id]) == {"running"}
    assert "in a control group" not in set(project.read_file("decisions").reason)

    send_list(49)
    entry = build_at(70).loc[release_id]
    assert entry.status == "closed"
    low, high = entry.revenue_per_dollar_ci_low, entry.revenue_per_dollar_ci_high
    assert low < true_revenue / entry.cost < high
    results = project.read_file("experiment_results").query("experiment_id == @release_id")
    revenue = results[results.metric == "revenue"]
    increment = revenue.effect * revenue.treated_count
    assert revenue.treated_count.sum() == entry.contacts == len(contacts)
    assert (increment / revenue.revenue_per_dollar).sum() == pytest.approx(entry.cost)
    assert increment.sum() / entry.cost == pytest.approx(entry.revenue_per_dollar)
    assert set(results.verdict) == {"better"}
