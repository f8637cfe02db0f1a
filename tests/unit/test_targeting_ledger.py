from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from statsmodels.stats.weightstats import CompareMeans

from persuadable.checks.ledger_shortfall import ReleaseProfit, check_ledger_shortfall
from persuadable.checks.results import CheckThreshold
from persuadable.stats.estimates import Z_95
from persuadable.targeting.ledger import MeasureSums, SentArm, build_ledger_table

SENT_AT = datetime(2025, 1, 6)
ARM = SentArm(
    experiment_id="first",
    sent_at=SENT_AT,
    is_open=False,
    outcome="converted",
    promised_outcome=100,
    promised_profit=700,
    contact_count=1_000,
    fixed_cost=0.5,
    mean_cost=1.1,
)
TREATED, CONTROL = 1.0 * (np.arange(1_000) < 300), 1.0 * (np.arange(200) < 40)


def sum_measure(measure, treated, control):
    sums = []
    for is_control, values in enumerate([treated, control]):
        y, d = values * len(treated) / len(values), np.full(len(values), len(treated) / len(values))
        moments = y.sum(), d.sum(), y @ y, y @ d, d @ d
        sums.append(MeasureSums("first", measure, bool(is_control), len(values), *moments))
    return sums


def test_delivered_conversions_match_statsmodels():
    (entry,) = build_ledger_table([ARM], sum_measure("converted", TREATED, CONTROL)).to_pylist()
    comparison = CompareMeans.from_data(TREATED, CONTROL)
    expected = [1_000 * bound for bound in comparison.tconfint_diff(usevar="unequal")]
    interval = [entry["delivered_conversions_ci_low"], entry["delivered_conversions_ci_high"]]
    assert entry["delivered_conversions"] == 100
    assert interval == pytest.approx(expected)


def test_profit_and_revenue_per_dollar_count_every_cost():
    sums = sum_measure("gross_profit", 18 * TREATED, 20 * CONTROL)
    sums += sum_measure("revenue", 55 * TREATED, 55 * CONTROL)
    (entry,) = build_ledger_table([ARM], sums).to_pylist()
    assert entry["cost"] == 1_000 * 0.5 + 300 * 2
    assert entry["delivered_profit"] == 100 * 20 - entry["cost"]
    assert entry["revenue_per_dollar"] == 100 * 55 / entry["cost"]


def test_list_without_outcomes_has_no_estimate():
    (entry,) = build_ledger_table([replace(ARM, is_open=True)], []).to_pylist()
    assert (entry["status"], entry["contacts"], entry["delivered_profit"]) == ("open", 1_000, None)


def test_ledger_is_ordered_by_sent_at():
    later = replace(ARM, experiment_id="a_later", sent_at=SENT_AT + timedelta(days=7))
    assert build_ledger_table([later, ARM], [])["release_id"].to_pylist() == ["first", "a_later"]


@pytest.mark.parametrize(
    ("delivered_profits", "standard_error", "expected"),
    [
        pytest.param([], 10, "skipped", id="no release"),
        pytest.param([900], 10, "pass", id="within tolerance"),
        pytest.param([500], 100, "warn", id="significant"),
        pytest.param([500], 200, "pass", id="not significant"),
        pytest.param([650, 650], 200, "warn", id="persistent"),
        pytest.param([1_010, 290], 200, "pass", id="not persistent"),
        pytest.param([0, 1_000, 1_000], 10, "pass", id="old shortfall"),
    ],
)
def test_shortfall_status(delivered_profits, standard_error, expected):
    ledger = [
        ReleaseProfit(SENT_AT + timedelta(weeks=week), 1_000, value, value + Z_95 * standard_error)
        for week, value in enumerate(delivered_profits)
    ]
    threshold = CheckThreshold("ledger_shortfall", warn_at=0.25, fail_at=None)
    assert check_ledger_shortfall(ledger, threshold).status == expected
