import numpy as np
import pandas as pd
import pytest
from experiment_aggregates import (
    RANDOMISATION_THRESHOLDS,
    ExperimentAggregator,
    simulate_assignments,
)
from scipy import stats

from persuadable.checks.randomisation import check_randomisation
from persuadable.experiment.balance import TESTS_PER_FEATURE, compute_balance
from persuadable.stats.balance import (
    ContingencyTable,
    compute_sample_ratio_p_value,
    measure_imbalance,
)


def run_check(check_name, rows, **spec):
    aggregator = ExperimentAggregator(rows, **spec)
    balance = compute_balance(aggregator.bin_counts, aggregator.arm_totals)
    results = check_randomisation(
        aggregator.arm_totals, aggregator.hour_totals, balance, RANDOMISATION_THRESHOLDS
    )
    return [result for result in results if result.check_name == check_name]


def build_contingency_table(bin_index, arm, p):
    sums = np.zeros((6, bin_index.max() + 1, arm.max() + 1))
    for total, term in zip(sums, (1, p, p * (1 - p), 1 / p, p**-2, p / (1 - p)), strict=True):
        np.add.at(total, (bin_index, arm), term)
    return ContingencyTable(*sums)


@pytest.mark.parametrize("has_probabilities", [False, True])
@pytest.mark.parametrize("arm_count", [2, 3])
def test_p_values_are_calibrated_under_randomisation(arm_count, has_probabilities):
    random, size, p_values = np.random.default_rng(0), 3_000, []
    decile = np.arange(size) % 10
    weights = np.ones((size, arm_count))
    weights[:, 0] += 3 * has_probabilities * (decile >= 5)
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    for _ in range(1_000):
        arm = (random.random((size, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
        table = build_contingency_table(decile, arm, probabilities[np.arange(size), arm])
        balance_p_value, _ = measure_imbalance(table, np.ones(10, bool), has_probabilities)
        ratio_p_value = compute_sample_ratio_p_value(
            table.group_bins(np.ones((1, 10))), None if has_probabilities else probabilities[0]
        )
        p_values.append([TESTS_PER_FEATURE * balance_p_value, ratio_p_value])
    rejection_rates = (np.array(p_values) < 0.05).mean(axis=0)
    assert ((rejection_rates > 0.015) & (rejection_rates < 0.075)).all(), rejection_rates


def test_imbalance_with_equal_means_fails_covariate_balance():
    rows = simulate_assignments(20_000)
    probability = np.where(rows.loyalty.abs() < 0.67, 0.6, 0.4)
    is_treated = np.random.default_rng(1).random(len(rows)) < probability
    assert stats.ttest_ind(rows.loyalty[is_treated], rows.loyalty[~is_treated]).pvalue > 0.01
    rows["arm"] = np.where(is_treated, "email", "control")
    (result,) = run_check("covariate_balance", rows, features=["loyalty"])
    assert result.status == "fail"
    assert result.value < 1e-20


def test_targeting_likely_buyers_fails_covariate_balance():
    rows = simulate_assignments()
    rows["arm"] = np.where(rows.loyalty + rows.noise > 0, "email", "control")
    (result,) = run_check("covariate_balance", rows, features=["loyalty", "responsiveness"])
    assert (result.subject, result.status) == ("loyalty", "fail")

    aggregator = ExperimentAggregator(rows, ["loyalty"])
    (balance,) = compute_balance(aggregator.bin_counts, aggregator.arm_totals)
    loyalty = rows.groupby("arm").loyalty
    expected = loyalty.mean().diff().iloc[-1] / np.sqrt(loyalty.var(ddof=0).mean())
    assert balance.standardised_difference == pytest.approx(expected)


def test_unequal_split_fails_unless_declared():
    rows = simulate_assignments(treated_share=0.85)
    (undeclared,) = run_check("sample_ratio", rows)
    assert undeclared.status == "fail"
    assert 'Arm "email" holds' in undeclared.finding
    (declared,) = run_check("sample_ratio", rows, split={"email": 85, "control": 15})
    assert declared.status == "pass"
    expected = stats.chisquare(rows.arm.value_counts(), [6_800, 1_200]).pvalue
    assert declared.value == pytest.approx(expected)


def test_planned_arm_without_customers_fails_sample_ratio():
    split = {"email": 1, "control": 1, "letter": 1}
    (result,) = run_check("sample_ratio", simulate_assignments(), split=split)
    assert result.status == "fail"


def test_single_arm_skips_sample_ratio():
    (result,) = run_check("sample_ratio", simulate_assignments(100, treated_share=1))
    assert result.status == "skipped"


@pytest.mark.parametrize(("stated_share", "expected"), [(0.8, "pass"), (0.7, "fail")])
def test_sample_ratio_uses_row_probabilities(stated_share, expected):
    rows = simulate_assignments(treated_share=0.8)
    rows["probability"] = np.where(rows.arm == "email", stated_share, 1 - stated_share)
    assert [result.status for result in run_check("sample_ratio", rows)] == [expected]


def test_fail_threshold_is_divided_among_experiments():
    rows = pd.concat(simulate_assignments(500).assign(experiment_id=name) for name in "ab")
    results = run_check("sample_ratio", rows)
    assert [(r.experiment_id, r.threshold) for r in results] == [("a", 0.0005), ("b", 0.0005)]


def test_feature_that_determines_the_outcome_warns():
    rows = simulate_assignments(effect=0).assign(paid=lambda rows: rows.converted * 9.5)
    (result,) = run_check("outcome_leak", rows, features=["paid", "responsiveness"])
    assert (result.subject, result.status) == ("paid", "warn")


def simulate_ramp(size=8_000):
    random = np.random.default_rng(0)
    hour = random.integers(14 * 24, size=size)
    share = np.where(hour < 7 * 24, 0.4, 0.6)
    is_treated = random.random(size) < share
    return pd.DataFrame(
        {
            "assigned_hour": hour,
            "arm": np.where(is_treated, "email", "control"),
            "probability": np.where(is_treated, share, 1 - share),
        }
    )


def test_ramp_fails_unless_its_probabilities_are_given():
    rows = simulate_ramp()
    (result,) = run_check("sample_ratio", rows.drop(columns="probability"))
    assert result.status == "fail"
    assert "columns.probability" in result.finding
    assert run_check("sample_ratio", rows)[0].status == "pass"
    assert run_check("sample_ratio", rows.assign(probability=0.5))[0].status == "fail"


@pytest.mark.parametrize(
    ("control_hours", "treated_hours", "expected"),
    [
        pytest.param([9], [14], "pass", id="one day"),
        pytest.param([21, 22, 23], [25, 26, 27], "pass", id="across midnight"),
        pytest.param([9], range(9, 50), "pass", id="slow delivery"),
        pytest.param([22, 190], [26, 194], "pass", id="two sends"),
        pytest.param([9], [9 + 7 * 24], "fail", id="a week apart"),
    ],
)
def test_arms_stamped_apart_are_one_send(control_hours, treated_hours, expected):
    rows = pd.concat(
        pd.DataFrame({"arm": arm, "assigned_hour": np.resize(hours, 3_000)})
        for arm, hours in (("control", control_hours), ("email", treated_hours))
    )
    assert run_check("sample_ratio", rows)[0].status == expected


def test_stray_label_is_named():
    rows = simulate_assignments(4_000)
    rows.loc[0, "arm"] = "emial"
    (result,) = run_check("sample_ratio", rows)
    assert result.status == "fail"
    assert '"emial" has only 1.' in result.finding
