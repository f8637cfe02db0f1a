"""The readout from rows, with many experiments in one input."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from campaigns import make_campaign, make_targeted_campaign
from dbt_project import DbtProject
from event_logs import START
from project_tables import build_table, read_table
from scipy import stats

from persuadable.stats.estimates import compute_sequential_critical_value

DAY = pd.Timedelta(days=1)


def concat_experiments(experiments):
    return pd.concat(rows.assign(experiment_id=name) for name, rows in experiments.items())


def build_results(project, **settings):
    results = build_table(project, "uplift_experiment_results", **settings)
    return results[results.is_primary].set_index("experiment_id")


@pytest.fixture(scope="module")
def planned_results(tmp_path_factory):
    """1,000 customers a day, with an effect from day 6 on. Each ends on the day in its name."""
    rows = make_campaign(12_000, effect=lambda rows: np.where(rows.index < 6_000, 0, 0.3))
    rows["assigned_at"] = START + rows.index * DAY / 1_000
    sizes = {"size_day_2": 6_000, "size_day_12": 6_000, "large_day_12": 100_000}
    ends = dict.fromkeys(["date_day_3", "date_day_12"], START + 6 * DAY)
    experiments = {name: rows.head(1_000 * int(name.split("_")[-1])) for name in sizes | ends}
    project = DbtProject(tmp_path_factory.mktemp("plans"))
    project.write_input(
        "experiment", concat_experiments(experiments), "a.parquet", planned_size=sizes, ends_at=ends
    )
    return {day: build_results(project, as_of=day and START + day * DAY) for day in (13, None)}


def test_planned_experiment_is_running_with_days_left(planned_results):
    early = planned_results[None].loc["size_day_2"]
    assert (early.verdict, early.days_left) == ("running", 4 + 7)


@pytest.mark.parametrize("plan", ["size", "date"])
def test_final_verdict_is_frozen(planned_results, plan):
    final, later = (planned_results[day].loc[f"{plan}_day_12"] for day in (13, None))
    assert final.verdict == later.verdict == "inconclusive"
    assert "could have detected" in final.summary
    assert later.detectable_effect == final.detectable_effect
    assert later.p_value < 1e-10


def test_strong_effect_ends_a_planned_experiment_early(planned_results):
    assert planned_results[None].verdict["large_day_12"] == "better"


def test_stale_file_does_not_end_an_experiment(planned_results):
    assert planned_results[None].verdict["date_day_3"] == "running"


def test_weighted_and_clustered_errors_match_statsmodels(tmp_path):
    generator = np.random.default_rng(0)
    cluster = generator.integers(0, 2_000, 8_000)
    probability = generator.uniform(0.2, 0.8, 2_000)
    is_treated = (generator.random(2_000) < probability)[cluster]
    rows = pd.DataFrame(
        {
            "cluster_id": cluster,
            "arm": np.where(is_treated, "email", "control"),
            "probability": np.where(is_treated, probability[cluster], 1 - probability[cluster]),
            "revenue": 100 * probability[cluster] + generator.random(8_000),
        }
    )
    project = DbtProject(tmp_path)
    project.write_input("experiment", rows, "a.parquet")
    result = build_table(project, "uplift_experiment_results").set_index("metric").loc["revenue"]
    control, treated = (
        sm.WLS(arm.revenue, np.ones(len(arm)), 1 / arm.probability).fit(
            cov_type="cluster", cov_kwds={"groups": arm.cluster_id}
        )
        for _, arm in rows.groupby("arm")
    )
    assert result.effect == pytest.approx(treated.params.item() - control.params.item(), rel=1e-6)
    critical_value = compute_sequential_critical_value(8_000 / 20_000)
    standard_error = (result.always_valid_ci_high - result.effect) / critical_value
    assert standard_error == pytest.approx(
        np.hypot(treated.bse.item(), control.bse.item()), rel=1e-6
    )
    assert result.verdict == "inconclusive"  # Unweighted, the treated arm would be far ahead.
    checks = read_table(project, "int_uplift__randomisation_checks").set_index("check_name")
    assert checks.status["sample_ratio"] == "pass"


def test_purchases_brought_forward_are_not_an_effect(tmp_path):
    rows = make_campaign(20_000, effect=lambda rows: 0)
    rows["assigned_at"] = START + rows.index % 14 * DAY
    bought_at = rows.assigned_at + np.where(rows.arm == "email", 0.1, 6) * DAY
    orders = rows[["customer_id"]].assign(occurred_at=bought_at, event_type="purchase")
    project = DbtProject(tmp_path, as_of=START + 14 * DAY)
    project.write_input("experiment", rows.drop(columns="converted"), "a.parquet")
    project.write_input("events", orders[rows.converted == 1], "orders.parquet")
    project.build_models("uplift_experiment_results", "uplift_cleaning_steps")
    result = read_table(project, "uplift_experiment_results").set_index("metric").loc["converted"]
    assert result.verdict == "inconclusive"
    assert (
        read_table(project, "uplift_cleaning_steps").remaining_count.iloc[-1]
        == result.treated_count + result.control_count
        == (rows.index % 14 <= 7).sum()
    )


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    """The model trains on `even` and `uneven`, which have no effect but different base rates."""
    uneven = make_campaign(seed=1, treated_share=0.9, effect=lambda rows: 0)
    uneven["converted"] |= uneven.noise > 0
    experiments = {
        "even": make_campaign(effect=lambda rows: 0),
        "uneven": uneven,
        "targeted": make_targeted_campaign(),
        "undeclared": make_campaign(treated_share=0.85),
        "declared": make_campaign(treated_share=0.85),
    }
    project = DbtProject(tmp_path_factory.mktemp("splits"))
    project.write_input(
        "experiment",
        concat_experiments(experiments),
        "a.parquet",
        features=["loyal", "keen"],
        split={"uneven": {"email": 9, "control": 1}, "declared": {"email": 85, "control": 15}},
        train_on=["even", "uneven"],
    )
    project.build_models("uplift_checks", "uplift_experiment_results", "uplift_balance")
    return project


def read_verdict(project, experiment_id):
    results = read_table(project, "uplift_experiment_results")
    return results.verdict[results.experiment_id == experiment_id].item()


def read_worst_check(project, check_name, experiment_id):
    return project.query(
        "select uplift_checks.* from uplift_checks "
        "join int_uplift__randomisation_checks using (check_name, subject) "
        f"where check_name = '{check_name}' and experiment_id = '{experiment_id}' "
        "order by uplift_checks.value"
    ).iloc[0]


def test_experiments_with_their_own_splits_are_never_pooled(splits):
    assert [read_verdict(splits, name) for name in ("even", "uneven")] == ["inconclusive"] * 2
    scores = read_table(splits, "int_uplift__candidate_scores")
    assert scores.uplift.mean() == pytest.approx(0, abs=0.03)


def test_failed_balance_check_invalidates_the_readout(splits):
    check = read_worst_check(splits, "covariate_balance", "targeted")
    assert check.status == "fail"
    assert "loyal" in check.subject
    assert read_verdict(splits, "targeted") == "invalid"
    arms = make_targeted_campaign().groupby("arm").loyal
    expected = arms.mean().diff().iloc[-1] / np.sqrt(arms.var(ddof=0).mean())
    balance = read_table(splits, "uplift_balance").set_index(["experiment_id", "feature"])
    assert balance.standardised_difference["targeted", "loyal"] == pytest.approx(expected)


def test_unequal_split_must_be_declared(splits):
    undeclared = read_worst_check(splits, "sample_ratio", "undeclared")
    assert undeclared.status == "fail"
    assert "uplift_experiment.split" in undeclared.message
    assert read_verdict(splits, "undeclared") == "invalid"
    declared = read_worst_check(splits, "sample_ratio", "declared")
    counts = make_campaign(treated_share=0.85).arm.value_counts()
    assert declared.status == "pass"
    assert declared.value == pytest.approx(stats.chisquare(counts, [6_800, 1_200]).pvalue)
