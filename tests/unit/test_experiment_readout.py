import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
import tea_tasting as tt
from experiment_aggregates import ExperimentAggregator, make_plan, simulate_assignments
from statsmodels.stats.power import NormalIndPower

from persuadable.config.settings import Power, Settings
from persuadable.errors import ConfigurationError
from persuadable.experiment.breakdowns import build_effect_over_time_table, build_subgroups_table
from persuadable.experiment.readout import ValidityCheck, build_results_table
from persuadable.experiment.sample_size import compute_required_size, plan_sample_size
from persuadable.experiment.verdict import DEFAULT_TUNING_SIZE
from persuadable.stats.estimates import Effect, compute_sequential_critical_value
from persuadable.stats.sums import Sums

GBSTATS_CASES = json.loads((Path(__file__).parents[1] / "fixtures/gbstats.json").read_text())


def compute_results(rows, plan=None, checks=(), **spec):
    aggregator = ExperimentAggregator(rows, **spec)
    table = build_results_table(
        aggregator.bucket_sums,
        aggregator.arm_totals,
        aggregator.metrics,
        [plan] if plan else aggregator.plans,
        checks,
        [],
        aggregator.settings,
    )
    return table.to_pandas().set_index("metric")


def compute_mean_difference(values, arm):
    means = values.groupby(arm).mean()
    return means["email"] - means["control"]


@pytest.mark.parametrize(
    ("metric", "reference_type", "columns"),
    [
        ("converted", tt.Mean, ["converted"]),
        ("revenue", tt.Mean, ["revenue"]),
        ("basket", tt.RatioOfMeans, ["revenue", "orders"]),
    ],
)
def test_effects_ratios_and_cuped_match_tea_tasting(metric, reference_type, columns):
    rows = simulate_assignments(treated_share=0.8)
    result = compute_results(
        rows.assign(probability=np.where(rows.arm == "email", 0.8, 0.2)),
        metrics=[{"name": "basket", "column": "revenue", "per": "orders"}],
        features=["loyalty", "responsiveness"],
        covariate="loyalty",
    ).loc[metric]
    unadjusted = reference_type(*columns).analyze(rows, "control", "email", "arm")
    adjusted = reference_type(*columns, "loyalty").analyze(rows, "control", "email", "arm")
    expected = {
        "relative_effect": unadjusted.rel_effect_size,
        "relative_ci_low": unadjusted.rel_effect_size_ci_lower,
        "relative_ci_high": unadjusted.rel_effect_size_ci_upper,
    }
    for prefix, reference in (("", unadjusted), ("cuped_", adjusted)):
        expected |= {
            f"{prefix}effect": reference.effect_size,
            f"{prefix}ci_low": reference.effect_size_ci_lower,
            f"{prefix}ci_high": reference.effect_size_ci_upper,
            f"{prefix}p_value": reference.pvalue,
        }
    assert result[list(expected)].to_dict() == pytest.approx(expected, rel=1e-6)
    assert result.bootstrap_ci_high - result.bootstrap_ci_low == pytest.approx(
        result.ci_high - result.ci_low, rel=0.2
    )


def test_revenue_per_dollar_is_reported_only_for_revenue():
    results = compute_results(simulate_assignments(), contact_cost=2)
    revenue = results.loc["revenue"]
    assert revenue.revenue_per_dollar == pytest.approx(revenue.effect / 2)
    assert revenue.revenue_per_dollar_ci_low == pytest.approx(revenue.ci_low / 2)
    assert np.isnan(results.revenue_per_dollar["converted"])


def test_default_covariate_is_the_best_predictor_of_the_metric():
    result = compute_results(simulate_assignments(), features=["noise", "loyalty"]).loc["revenue"]
    assert result.covariate == "loyalty"
    assert result.cuped_ci_high - result.cuped_ci_low < result.ci_high - result.ci_low


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"covariate": "loyal"}, 'covariate: "loyal" is not a numeric .* Did you mean "loyalty"'),
        ({"primary_metric": "revenu"}, 'primary_metric: "revenu" is not a metric'),
        ({"metrics": ["visits"]}, 'metrics: "visits" needs "visits"'),
        ({"control": "placebo"}, 'control "placebo" matches no arm'),
        ({"split": {"control": 1}}, 'split gives no weight to "email"'),
        ({"train_on": "spring"}, 'train_on: there is no experiment "spring"'),
    ],
)
def test_unknown_name_raises_configuration_error(spec, message):
    with pytest.raises(ConfigurationError, match=message):
        compute_results(simulate_assignments(200), features=["loyalty"], **spec)


def test_weighted_and_clustered_standard_error_matches_statsmodels():
    random = np.random.default_rng(0)
    cluster = random.integers(0, 2_000, 8_000)
    propensity = random.uniform(0.2, 0.8, 2_000)
    is_treated = (random.random(2_000) < propensity)[cluster]
    rows = pd.DataFrame(
        {
            "cluster_id": cluster,
            "arm": np.where(is_treated, "email", "control"),
            "probability": np.where(is_treated, propensity[cluster], 1 - propensity[cluster]),
            "converted": 1,
            "revenue": 100 * propensity[cluster] + random.random(8_000),
        }
    )
    result = compute_results(rows).loc["revenue"]
    control, treated = (
        sm.WLS(arm.revenue, np.ones(len(arm)), 1 / arm.probability).fit(
            cov_type="cluster", cov_kwds={"groups": arm.cluster_id}
        )
        for _, arm in rows.groupby("arm")
    )
    expected_effect = treated.params.iloc[0] - control.params.iloc[0]
    expected_error = np.hypot(treated.bse.iloc[0], control.bse.iloc[0])
    critical_value = compute_sequential_critical_value(len(rows) / DEFAULT_TUNING_SIZE)
    standard_error = (result.always_valid_ci_high - result.effect) / critical_value
    assert result.effect == pytest.approx(expected_effect, rel=1e-6)
    assert standard_error == pytest.approx(expected_error, rel=1e-6)
    # Without the weights, the difference would be significant.
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("case", GBSTATS_CASES)
def test_always_valid_interval_matches_gbstats(case):
    treated, control = (
        Sums(unit_count=n, y=y, yy=yy, d=n, dd=n, yd=y)
        for n, y, yy in (case["treated"], case["control"])
    )
    fraction = (treated.unit_count + control.unit_count) / case["planned"]
    effect = Effect.from_sums(treated, control)
    interval = effect.compute_interval(compute_sequential_critical_value(fraction))
    assert list(interval) == pytest.approx(case["interval"], rel=1e-6)


@pytest.mark.parametrize("comparisons", [1, 3])
def test_sample_size_matches_statsmodels(comparisons):
    spec = Power(
        baseline=10, effect=0.5, sd=20, power=0.9, treated_share=0.8, comparisons=comparisons
    )
    control_size = compute_required_size(spec) / 5
    power = NormalIndPower().power(0.5 / 20, control_size, 0.025 / comparisons, 4, "larger")
    assert power == pytest.approx(0.9, abs=1e-9)
    assert [size.control_count for size in plan_sample_size(spec)] == [np.ceil(control_size)]


def test_planned_experiment_is_running_until_final():
    plan = make_plan(planned_size=6_000, outcome_count=2_000, days_left=4)
    result = compute_results(simulate_assignments(2_000, effect=0), plan).loc["converted"]
    assert (result.verdict, result.days_left) == ("running", 4)
    assert "2,000 of 6,000 customers have an outcome, about 4 days to go" in result.summary


def test_final_verdict_ignores_customers_beyond_the_plan():
    in_plan = simulate_assignments(12_000, effect=0).head(6_000).assign(is_in_plan=True)
    beyond_plan = simulate_assignments(6_000, seed=1, effect=0.6).assign(is_in_plan=False)
    all_rows = pd.concat([in_plan, beyond_plan])
    plan = make_plan(planned_size=6_000, outcome_count=6_000, is_final=True)
    final, later = (compute_results(rows, plan).loc["converted"] for rows in (in_plan, all_rows))
    assert final.verdict == later.verdict == "inconclusive"
    assert "could have detected" in final.summary
    assert later.detectable_effect == final.detectable_effect
    assert later.p_value < 1e-10


def test_strong_effect_stops_a_planned_experiment_early():
    plan = make_plan(planned_size=100_000, outcome_count=8_000)
    assert compute_results(simulate_assignments(), plan).verdict["converted"] == "better"


def test_direction_and_cap_determine_the_verdict():
    rows = simulate_assignments().assign(complaints=lambda rows: rows.converted)
    rows.loc[rows.index[rows.arm == "control"][0], "revenue"] = 1e6
    uncapped = compute_results(rows, metrics=[{"name": "complaints", "direction": "lower"}])
    assert list(uncapped.verdict.items()) == [
        ("converted", "better"),
        ("complaints", "worse"),
        ("revenue", "inconclusive"),
    ]
    assert "One outlier, 1,000,000" in uncapped.summary["revenue"]
    assert "only the arm sizes could be checked" in uncapped.summary["converted"]
    capped = compute_results(rows, metrics=[{"name": "revenue", "cap": 100}]).loc["revenue"]
    assert capped.verdict == "better"
    assert capped.capped_effect == pytest.approx(
        compute_mean_difference(rows.revenue.clip(upper=100), rows.arm)
    )


def test_summary_counts_customers_without_a_value():
    rows = simulate_assignments()
    results = compute_results(rows.assign(revenue=rows.revenue.where(rows.index >= 1_200)))
    assert "1,200 customers have no value" in results.summary["revenue"]
    assert "no value" not in results.summary["converted"]


def test_experiments_are_not_pooled():
    even = simulate_assignments(effect=0).assign(experiment_id="even")
    uneven = simulate_assignments(seed=1, treated_share=0.9, effect=0)
    uneven = uneven.assign(experiment_id="uneven", converted=uneven.converted | (uneven.noise > 0))
    split = {"uneven": {"email": 9, "control": 1}}
    results = compute_results(pd.concat([even, uneven]), split=split).loc["converted"]
    assert results.verdict.tolist() == ["inconclusive"] * 2


@pytest.mark.parametrize(
    ("experiment_id", "expected"), [("test", "invalid"), (None, "invalid"), ("other", "better")]
)
def test_failed_check_invalidates_only_its_experiment(experiment_id, expected):
    checks = [ValidityCheck(experiment_id, "covariate_balance", "fail")]
    result = compute_results(simulate_assignments(), checks=checks).loc["converted"]
    assert result.verdict == expected
    assert result.summary.startswith(expected)


def compute_subgroups(aggregator, extra_rows=None):
    sums = pd.concat(
        aggregator.sum_metric(
            aggregator.metrics[0], feature=feature, bin=aggregator.assign_bins(feature), label=""
        )
        for feature in aggregator.features
    )
    sums = sums.drop(columns="customer_count").rename(columns={"unit_count": "metric_count"})
    table = pa.Table.from_pandas(pd.concat([sums, extra_rows]), preserve_index=False)
    return build_subgroups_table(table, aggregator.metrics, aggregator.plans)


def test_subgroups_find_the_effect_modifier():
    aggregator = ExperimentAggregator(simulate_assignments(30_000), ["responsiveness", "noise"])
    subgroups = compute_subgroups(aggregator).to_pandas().set_index(["feature", "bin"])
    assert subgroups.has_effect["responsiveness"].tolist() == [False] * 5 + [True] * 5
    assert subgroups.differs_from_rest["responsiveness"].any()
    assert not subgroups.differs_from_rest["noise"].any()


def test_bin_without_metric_values_does_not_count_as_a_comparison():
    aggregator = ExperimentAggregator(simulate_assignments(), ["noise"])
    keys = {"experiment_id": "test", "arm": "email", "is_control": False, "feature": "noise"}
    empty_bin = pd.DataFrame([keys | {"bin": 0, "label": "(missing)", "metric_count": 0}])
    assert compute_subgroups(aggregator, empty_bin) == compute_subgroups(aggregator)


def test_effect_over_time_accumulates_by_local_day():
    rows = simulate_assignments()
    assigned_at = pd.Timestamp("2025-01-06 23:00") + pd.to_timedelta(rows.index % 10, "D")
    aggregator = ExperimentAggregator(rows)
    table = build_effect_over_time_table(
        aggregator.sum_metrics(assigned_at=assigned_at), aggregator.plans, "Asia/Tokyo"
    )
    days, first_day = table.to_pandas().query("metric == 'converted'"), rows[::10]
    assert str(days.assigned_on.iloc[0]) == "2025-01-07"
    assert days.effect.iloc[0] == pytest.approx(
        compute_mean_difference(first_day.converted, first_day.arm)
    )
    overall = compute_results(rows).loc["converted"]
    assert days.always_valid_ci_low.iloc[-1] == overall.always_valid_ci_low


def make_rare_harm(treated_count, control_count, treated_share=0.5):
    rows = simulate_assignments(treated_share=treated_share)
    limit = np.where(rows.arm == "email", treated_count, control_count)
    return rows.assign(unsubscribed=1 * (rows.groupby("arm").cumcount() < limit))


@pytest.mark.parametrize(
    ("treated_count", "control_count", "treated_share", "expected"),
    [
        (66, 0, 0.5, "worse"),
        (119, 0, 0.9, "worse"),
        (0, 20, 0.5, "better"),
        (5, 0, 0.5, "inconclusive"),
        (20, 0, 0.9, "inconclusive"),
        (4_000, 10_000, 0.9, "better"),
    ],
)
def test_rate_with_few_events_gets_an_exact_test(
    treated_count, control_count, treated_share, expected
):
    rows = make_rare_harm(treated_count, control_count, treated_share)
    results = compute_results(rows, metrics=[{"name": "unsubscribed", "direction": "lower"}])
    assert results.verdict["unsubscribed"] == expected


def test_revenue_per_dollar_counts_coupons_and_needs_a_valid_test():
    rows = simulate_assignments()
    cost = 0.1 + 10 * rows.converted[rows.arm == "email"].mean()
    results = compute_results(rows, contact_cost=0.1, coupon_cost=10)
    expected = compute_mean_difference(rows.revenue, rows.arm) / cost
    assert results.revenue_per_dollar["revenue"] == pytest.approx(expected)
    failure = ValidityCheck("test", "sample_ratio", "fail")
    assert compute_results(rows, checks=[failure], contact_cost=0.1).revenue_per_dollar.isna().all()


@pytest.mark.parametrize("name", ["converted", "Churned"])
def test_outcome_takes_its_direction_from_a_metric_of_either_name(name):
    metrics = [{"name": name, "direction": "lower"}]
    experiment = {"ref": "rows", "columns": {"converted": "churned"}, "metrics": metrics}
    assert Settings(experiment=experiment).outcome_sign == -1
    assert Settings(experiment=experiment, outcome="revenue").outcome_sign == 1
