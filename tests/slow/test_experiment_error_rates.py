"""Simulated error rates of the verdict and of covariate_balance. `pytest -s` prints them."""

from dataclasses import replace

import numpy as np
import pytest
from experiment_aggregates import RANDOMISATION_THRESHOLDS, make_plan
from rates import report_rate

from persuadable.checks.randomisation import check_randomisation
from persuadable.config.settings import Power
from persuadable.experiment.balance import BinCounts, compute_balance
from persuadable.experiment.metrics import ResolvedMetric
from persuadable.experiment.sample_size import compute_required_size
from persuadable.experiment.totals import ArmTotals
from persuadable.experiment.verdict import decide_verdict
from persuadable.stats import estimates
from persuadable.stats.estimates import ALPHA, BUCKETS, Effect
from persuadable.stats.sums import Sums

RUN_COUNT, DAY_COUNT, DAILY_SIZE = 2_000, 60, 1_000
METRIC = ResolvedMetric(
    metric="outcome",
    numerator="outcome",
    denominator=None,
    direction="higher",
    covariate=None,
    covariate_column=None,
    covariate_centre=None,
    cap=None,
    is_primary=True,
    is_rate=False,
    is_judged_capped=False,
)


def simulate_daily_sums(random, daily_size, is_rate, day_count=DAY_COUNT, conversion_rate=0.05):
    """One arm's cumulative sums. A buyer's revenue is log-normal."""
    buyers = random.binomial(daily_size, conversion_rate, day_count)
    values = np.ones(buyers.sum()) if is_rate else random.lognormal(3, 1, buyers.sum())
    day = np.repeat(np.arange(day_count), buyers)
    totals = (np.bincount(day, values**power, day_count).cumsum().tolist() for power in (1, 2))
    sizes = range(daily_size, daily_size * day_count + 1, daily_size)
    return [
        Sums(
            **dict.fromkeys(["unit_count", "customer_count", "d", "w", "dd"], size),
            nonzero_count=buyer_count,
            full_count=buyer_count,
            y=y,
            yd=y,
            yy=yy,
        )
        for size, buyer_count, y, yy in zip(sizes, buyers.cumsum().tolist(), *totals, strict=True)
    ]


@pytest.mark.parametrize("is_rate", [True, False])
@pytest.mark.parametrize("treated_size", [500, 900])
def test_false_positive_rate_under_daily_looks(is_rate, treated_size):
    random, metric = np.random.default_rng(0), replace(METRIC, is_rate=is_rate)
    no_plan = make_plan()
    daily_plans = [
        make_plan("test", DAY_COUNT * DAILY_SIZE, day * DAILY_SIZE, is_final=day == DAY_COUNT)
        for day in range(1, DAY_COUNT + 1)
    ]
    unplanned, planned, uncorrected, covered = [], [], [], []
    for _ in range(RUN_COUNT):
        treated = simulate_daily_sums(random, treated_size, is_rate)
        control = simulate_daily_sums(random, DAILY_SIZE - treated_size, is_rate)
        days = list(zip(treated, control, daily_plans, strict=True))
        verdicts = [decide_verdict(*arms, metric, no_plan, ALPHA) for *arms, _ in days]
        unplanned.append(any(verdict.label != "inconclusive" for verdict in verdicts))
        uncorrected.append(any(v.has_enough_data and v.effect.p_value < ALPHA for v in verdicts))
        covered.append(verdicts[-1].effect.p_value > ALPHA)
        labels = {decide_verdict(*arms, metric, plan, ALPHA).label for *arms, plan in days}
        planned.append(bool(labels & {"better", "worse"}))
    name = f"{'conversion' if is_rate else 'revenue'} at {treated_size / DAILY_SIZE:.0%}"
    assert report_rate(f"{name}, unplanned", unplanned) <= 0.05
    assert report_rate(f"{name}, planned", planned) <= 0.065  # 5%, plus three standard errors.
    assert report_rate(f"{name}, uncorrected", uncorrected) > 0.2
    assert 0.93 <= report_rate(f"{name}, coverage", covered) <= 0.97


@pytest.mark.parametrize("treated_size", [500, 900])
def test_false_positive_rate_of_a_rare_event_under_daily_looks(treated_size):
    random, metric, wrong = np.random.default_rng(0), replace(METRIC, is_rate=True), []
    for _ in range(RUN_COUNT):
        treated, control = (
            simulate_daily_sums(random, size, True, conversion_rate=0.001)
            for size in (treated_size, DAILY_SIZE - treated_size)
        )
        days = zip(treated, control, strict=True)
        labels = {decide_verdict(*arms, metric, make_plan(), ALPHA).label for arms in days}
        wrong.append(labels != {"inconclusive"})
    assert report_rate(f"rare event at {treated_size / DAILY_SIZE:.0%}", wrong) <= 0.05


def test_bootstrap_coverage_on_skewed_revenue():
    random, size, covered = np.random.default_rng(0), 10_000, []
    for _ in range(RUN_COUNT):
        means = []
        for arm in range(2):
            buyer_count = random.binomial(size, 0.02)
            bucket, revenue = random.integers(0, BUCKETS, size), np.zeros(size)
            revenue[:buyer_count] = random.lognormal(3, 1, buyer_count)
            weights = estimates.get_resampling_weights(arm)
            means.append(estimates.bootstrap_means(weights, bucket, revenue, np.ones(size)))
        low, high = estimates.compute_percentile_interval(means[0] - means[1])
        covered.append(low < 0 < high)
    assert 0.93 <= report_rate("bootstrap coverage", covered) <= 0.97


@pytest.mark.parametrize("treated_share", [0.5, 0.9])
def test_required_size_achieves_the_planned_power(treated_share):
    random, rejected = np.random.default_rng(0), []
    size = compute_required_size(Power(baseline=0.05, effect=0.01, treated_share=treated_share))
    for _ in range(RUN_COUNT):
        (treated,) = simulate_daily_sums(random, round(size * treated_share), True, 1, 0.06)
        (control,) = simulate_daily_sums(random, round(size * (1 - treated_share)), True, 1, 0.05)
        rejected.append(Effect.from_sums(treated, control).p_value < ALPHA)
    assert report_rate(f"power at {treated_share:.0%}", rejected) == pytest.approx(0.8, abs=0.03)


def simulate_balance_failure(random, probability_by_decile):
    """20,000 customers and 10 features, of which the first sets the probability of treatment."""
    unused_sums = ["p_sum", "p_variance_sum", "weight_sum", "weight_square_sum", "odds_sum"]
    shared_fields = {"experiment_id": "test"} | dict.fromkeys(unused_sums)
    bin_counts = []
    for feature, probability in enumerate([probability_by_decile] + [0.5] * 9):
        treated_counts = random.binomial(2_000, np.broadcast_to(probability, 10))
        bin_counts += [
            BinCounts(
                **shared_fields,
                arm=arm,
                unit_count=count,
                feature=str(feature),
                kind="number",
                bin=decile,
                label=str(decile),
                value_sum=None,
                value_square_sum=None,
                outcome_count=0,
                buyer_count=None,
            )
            for decile, treated_count in enumerate(treated_counts, start=1)
            for arm, count in (("email", treated_count), ("control", 2_000 - treated_count))
        ]
    arm_totals = [
        ArmTotals(
            **shared_fields,
            arm=arm,
            unit_count=10_000,
            customer_count=10_000,
            is_control=arm == "control",
            planned_share=0.5,
            is_training=True,
            has_own_probability=False,
        )
        for arm in ("control", "email")
    ]
    balance = compute_balance(bin_counts, arm_totals)
    results = check_randomisation(arm_totals, [], balance, RANDOMISATION_THRESHOLDS)
    return any(r.check_name == "covariate_balance" and r.status == "fail" for r in results)


def test_covariate_balance_failure_rates():
    random = np.random.default_rng(0)

    def measure_rate(name, probability_by_decile, run_count):
        runs = [simulate_balance_failure(random, probability_by_decile) for _ in range(run_count)]
        return report_rate(f"covariate_balance, {name}", runs)

    is_middle_decile = np.abs(np.arange(10) - 4.5) < 2
    assert measure_rate("random", 0.5, 2_000) <= 0.003
    assert measure_rate("mild targeting", np.linspace(0.46, 0.54, 10), 500) > 0.95
    assert measure_rate("middle deciles", np.where(is_middle_decile, 0.56, 0.46), 500) > 0.99
