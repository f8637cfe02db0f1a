"""The HTML report and the console summary, rendered from small exported tables."""

import logging
from collections import Counter
from dataclasses import replace
from datetime import date, datetime
from html.parser import HTMLParser
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from dbt_project import ROOT

from persuadable.report.actions import CAUSES
from persuadable.report.console import log_summary
from persuadable.report.data import ReleaseSummary
from persuadable.report.formatting import Currency
from persuadable.report.overview import MoneyRow, build_overview
from persuadable.report.page import render_report
from persuadable.report.sections.profit import describe_list

# User text that is also markup.
ARM, FEATURE = "<script>alert('{x}')</script>", 'a"b</text><img src=x>'
SUMMARY = ReleaseSummary(
    campaign="default",
    is_released=True,
    has_list=True,
    has_economics=True,
    currency="€",
    uplift_version="uplift-1-abcdef",
    has_content=True,
    dataset="shop",
    as_of=datetime(2026, 3, 1),
    release_id="r2",
    outcome="converted",
    contact_count=1_200,
    explored_count=60,
    held_back_count=130,
    cost=1_200.0,
    promised_profit=3_400.0,
    live_release_id="r1",
    headline_experiment_id="spring",
    no_readout_reason=None,
    no_list_reason=None,
    first_treated_count=None,
    first_control_count=None,
    first_needed_count=None,
    first_baseline=None,
    first_effect=None,
)
INTERVAL = {"ci_low": 0.01, "ci_high": 0.03}
EFFECT = {"experiment_id": "spring", "arm": ARM, "metric": "converted", "effect": 0.02} | INTERVAL
RESULT = EFFECT | {
    "is_primary": True,
    "is_rate": True,
    "verdict": "better",
    "summary": "better: it adds 2 points.",
    "control_mean": 0.1,
    "treated_mean": 0.12,
    "relative_effect": 0.2,
    "relative_ci_low": 0.1,
    "relative_ci_high": 0.3,
    "revenue_per_dollar": None,
    "verdict_ci_low": 0.005,
    "verdict_ci_high": 0.035,
}


def make_returns(profit, margin=500, **columns):
    return {
        "period": "all",
        "send_count": 1,
        "unmeasured_send_count": 0,
        "spend": 2_000,
        "incremental_revenue": 5_000,
        "incremental_conversions": 100,
        "incremental_conversions_ci_low": 50,
        "incremental_conversions_ci_high": 150,
        "incremental_profit": profit,
        "incremental_profit_ci_low": profit - margin,
        "incremental_profit_ci_high": profit + margin,
    } | columns


CHECK = {"check_name": "sample_ratio", "subject": "all", "status": "pass", "message": "As planned."}
CHECK["scope"] = "default"
DRIFT = {"feature": FEATURE, "model_version": "m1", "is_latest": True, "period": "2026-02-23"}
TABLES = {
    "checks": [CHECK],
    "campaign_returns": [make_returns(1_000)],
    "experiment_results": [RESULT],
    "effect_over_time": [
        EFFECT
        | {"assigned_on": date(2026, 2, day), "always_valid_ci_low": 0, "always_valid_ci_high": 0.1}
        for day in (1, 2)
    ],
    "balance": [{"experiment_id": "spring", "feature": FEATURE, "standardised_difference": 0.01}],
    "leaderboard": [{"learner": "auto", "arm": ARM, "is_served": True, "qini": 0.1}],
    "qini": [EFFECT | {"ranking": "uplift", "share_contacted": 0.5, "incremental_outcome": 0.02}],
    "deciles": [EFFECT | {"predicted_uplift": 0.02, "observed_uplift": 0.02}],
    "drivers": [{"arm": ARM, "feature": FEATURE, "mean_absolute_shap": 0.01}],
    "segment_profiles": [
        {"arm": ARM, "feature": FEATURE, "segment": "sure_thing"}
        | {"customer_share": 0.5, "standardised_mean": 1}
    ],
    "plain_rules": [EFFECT | {"rule": f"{FEATURE} above 1", "customer_share": 0.5}],
    "policies": [INTERVAL | {"policy": "uplift", "profit": 0.02}],
    "profit_curve": [INTERVAL | {"contacts": 1_200, "profit": 0.02}],
    "list_summary": [
        {"contacts": 1_200, "profit": 3_500, "ci_low": 2_000, "ci_high": 5_000}
        | {"cost_of_learning": 300, "detectable_profit": 2_500}
    ],
    "ledger": [
        {"release_id": "r1", "sent_at": datetime(2026, 2, 1), "contacts": 1_000}
        | {"status": "open"}
        | {"promised_profit": 3_000, "delivered_profit": 2_750, "revenue_per_dollar": None}
        | {"delivered_profit_ci_low": -150, "delivered_profit_ci_high": 5_650}
    ],
    "feature_drift": [DRIFT | {"status": "pass", "psi": 0.01, "warn_at": 0.15, "fail_at": 0.3}],
    "bin_counts": [DRIFT | {"bin": 0, "label": "low", "reference_share": 0.5, "share": 0.4}],
    "score_drift": [
        {"score": "propensity", "period": "2026-02-23", "share_above_cutoff": 0.1}
        | {"band_low": 0.05, "band_high": 0.15, "mean_predicted": 0.1, "mean_observed": None}
    ],
}


class InMemoryReader:
    """Reads `TABLES`, with the rows of some tables overridden."""

    def __init__(self, **overrides):
        self._connection = duckdb.connect()
        for name, default_rows in TABLES.items():
            rows = overrides.get(name, default_rows)
            table = pa.Table.from_pylist(rows or default_rows).slice(0, len(rows))
            self._connection.register(f"uplift_{name}", table)

    def select_campaign(self, campaign):
        return InMemoryReader(campaign_returns=[]) if campaign == "all_campaigns" else self

    def read(self, table_name, clauses):
        return self._connection.sql(f"select * from {table_name} {clauses}").to_arrow_table()


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tag_counts, self.text = Counter(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tag_counts[tag] += 1

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def full_page():
    return ParsedPage(render_report(InMemoryReader(), [SUMMARY]))


def get_overview(summaries=(SUMMARY,), **overrides):
    overrides.setdefault("experiment_results", [RESULT | {"arm": "coupon"}])
    return build_overview(InMemoryReader(**overrides), summaries)


def test_full_report_has_every_chart_and_table(full_page):
    assert [full_page.tag_counts[tag] for tag in ("figure", "svg", "table")] == [13, 13, 5]
    assert "Nothing to show yet" not in full_page.text
    assert "+0.50 to +3.50 points" in full_page.text
    assert "-€150 to €5,650" in full_page.text


def test_user_text_is_escaped(full_page):
    assert full_page.tag_counts["script"] == full_page.tag_counts["img"] == 0
    assert ARM in full_page.text
    assert FEATURE in full_page.text


def test_readout_only_report_has_one_chart():
    empty = {name: [] for name in TABLES.keys() - {"checks", "experiment_results"}}
    page = ParsedPage(render_report(InMemoryReader(**empty), [SUMMARY]))
    assert page.tag_counts["svg"] == 1
    assert page.text.count("Nothing to show yet") == 3


def test_check_rows_are_limited():
    reader = InMemoryReader(**{name: [] for name in TABLES} | {"checks": [CHECK] * 200})
    page = ParsedPage(render_report(reader, [SUMMARY]))
    assert page.text.count("As planned.") == 150
    assert "uplift_checks holds all 200." in page.text


def test_drift_caption_follows_the_thresholds(full_page):
    assert "Above 0.15 warns, and above 0.3 blocks." in full_page.text


def test_open_list_is_marked_in_the_ledger(full_page):
    assert "open: the effect so far" in full_page.text


def test_a_row_gives_the_money_and_the_next_list():
    overview = get_overview()
    assert overview.rows == [
        MoneyRow(
            *("Coupon", "€2,000", "€5,000", "€1,000", "€500 to €1,500", "gain"),
            "It raised conversion by 2.00 points and made money.",
            "1,200 customers, expected to earn €3,400",
        )
    ]
    assert overview.actions == [
        "Upload contacts.csv to your mail tool, and confirm the send afterwards."
    ]


@pytest.mark.parametrize(
    ("verdict", "returns", "expected"),
    [
        ("better", make_returns(-900), "It raised conversion by 2.00 points, but lost money."),
        (
            "better",
            make_returns(-9),
            "It raised conversion by 2.00 points, but probably lost money.",
        ),
        (
            "inconclusive",
            make_returns(-900),
            "It had no clear effect on conversion, and lost money.",
        ),
        (
            "inconclusive",
            make_returns(9, send_count=13),
            "It raised conversion (+100 in 13 sends). Whether it paid is not yet clear.",
        ),
        ("running", make_returns(0, send_count=0), "It is still running."),
        ("invalid", make_returns(0), "Its groups cannot be compared, so its effect is unknown."),
    ],
)
def test_the_finding_says_both_the_effect_and_the_money(verdict, returns, expected):
    results = [RESULT | {"verdict": verdict}]
    (row,) = get_overview(experiment_results=results, campaign_returns=[returns]).rows
    assert row.finding == expected


def test_the_total_adds_profits_and_variances():
    summaries = [replace(SUMMARY, campaign=name) for name in ("win_back", "cart")]
    rows = get_overview(summaries, campaign_returns=[make_returns(1_000, 1_000 / 2**0.5)]).rows
    assert [row.name for row in rows] == ["Win back", "Cart", "All campaigns"]
    assert (rows[-1].profit, rows[-1].profit_interval) == ("€2,000", "€1,000 to €3,000")


def test_a_held_back_campaign_says_why_and_offers_no_list():
    failure = CHECK | {"status": "fail"}
    overview = get_overview([replace(SUMMARY, is_released=False)], checks=[failure] * 2)
    assert overview.rows[0].next_list == "Held back"
    assert overview.actions == [
        "Coupon is held back until this is fixed: the test's groups are not of the planned sizes."
    ]


def test_every_check_has_a_plain_cause():
    rules = (ROOT / "seeds/uplift_default_rules.csv").read_text().splitlines()[1:]
    assert set(CAUSES) == {line.split(",")[0] for line in rules}


@pytest.mark.parametrize(
    ("symbol", "expected"), [("$", "-$1,235"), ("CHF", "-CHF\u00a01,235"), (None, "-1,235")]
)
def test_an_amount_carries_the_currency(symbol, expected):
    assert Currency(symbol).format_amount(-1234.6) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "promises €3,400 in profit. Held-out outcomes alone put it at €3,500 (€2,000 to"),
        ({"is_released": False}, "Release r1 stays in place."),
        ({"is_released": False, "live_release_id": None}, "Nothing is published."),
        (
            {"first_treated_count": 1_500, "first_control_count": 1_400}
            | {"first_needed_count": 9_000, "first_baseline": 0.1, "first_effect": 0.02},
            "Another 1,400 are its control group. Detecting a change of 0.02 on 0.1 takes 9,000",
        ),
    ],
)
def test_the_detail_describes_the_next_list(changes, expected):
    assert expected in describe_list(InMemoryReader(), replace(SUMMARY, **changes))


def test_console_summary_groups_alerts_by_check(caplog, monkeypatch):
    # The dbt runtime turns propagation off when it is imported.
    monkeypatch.setattr(logging.getLogger("persuadable"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("persuadable"), "propagate", False)
    warning = CHECK | {"check_name": "feature_drift", "status": "warn", "message": "PSI is 0.2."}
    with caplog.at_level(logging.INFO, "persuadable"):
        log_summary(InMemoryReader(checks=[warning] * 3 + [CHECK]), [SUMMARY], Path("report.html"))
    lines = caplog.messages[0].strip().splitlines()
    assert lines[0] == "WARN feature_drift: PSI is 0.2. (2 more in uplift_checks)"
    assert lines[2].endswith("incremental revenue €5,000, profit €1,000 (€500 to €1,500)")
    assert lines[-1] == "Report: report.html"
