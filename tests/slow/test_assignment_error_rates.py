"""False verdicts and alarms where assignment changes over time. `pytest -s` prints the rates."""

import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from event_logs import START
from experiment_aggregates import RANDOMISATION_THRESHOLDS, ExperimentAggregator
from project_tables import build_table
from rates import assert_rate_at_most

from persuadable.checks.randomisation import check_randomisation

RUN_COUNT, SIZE, DAY_COUNT = 200, 5_000, 14


def simulate_ramp(random, compute_share):
    """There is no effect, and the base rate triples. The overall split is 70/30."""
    progress = random.random(SIZE)
    return pd.DataFrame(
        {
            "customer_id": np.arange(SIZE),
            "assigned_at": START + pd.to_timedelta(progress * DAY_COUNT, "D"),
            "arm": np.where(random.random(SIZE) < compute_share(progress), "email", "control"),
            "converted": 1 * (random.random(SIZE) < 0.1 + 0.2 * progress),
        }
    )


def simulate_switching_buyers(random):
    """A sixth of the control arm's buyers appear in the other arm a day later."""
    rows = simulate_ramp(random, lambda progress: 0.3)
    switched = rows.query("arm == 'control' and converted == 1").sample(frac=1 / 6, random_state=0)
    later = switched.assign(arm="email", assigned_at=switched.assigned_at + pd.Timedelta(days=1))
    return pd.concat([rows, later])


SCENARIOS = {
    "stepped ramp": lambda random: simulate_ramp(random, lambda x: np.where(x < 0.5, 0.1, 0.5)),
    "gradual ramp": lambda random: simulate_ramp(random, lambda x: 0.1 + 0.4 * x),
    "slight ramp": lambda random: simulate_ramp(random, lambda x: 0.26 + 0.08 * x),
    "buyers who switch arms": simulate_switching_buyers,
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_no_false_verdicts(tmp_path, name):
    random = np.random.default_rng(0)
    runs = [SCENARIOS[name](random).assign(experiment_id=run) for run in range(RUN_COUNT)]
    # This undoes the correction for the number of experiments.
    project = DbtProject(tmp_path, thresholds={"sample_ratio": {"fail": 0.001 * RUN_COUNT}})
    project.write_input(
        "experiment", pd.concat(runs), "a.parquet", split={"control": 7, "email": 3}
    )
    verdicts = build_table(project, "uplift_experiment_results").verdict
    assert len(verdicts) == RUN_COUNT
    assert_rate_at_most(f"false verdicts, {name}", verdicts.isin(["better", "worse"]), 0.05)
    if "ramp" not in name:
        assert (verdicts == "inconclusive").mean() > 0.9


@pytest.mark.parametrize(
    ("name", "hour_count", "lag"),
    [("steady for 14 days", 14 * 24, 0), ("one send, arms 5 hours apart", 3, 5)],
)
def test_steady_split_raises_no_alarm(name, hour_count, lag):
    random, alarms = np.random.default_rng(0), []
    for _ in range(2_000):
        is_treated = random.random(SIZE) < 0.5
        # Every 6 hours, to keep the number of groups low.
        hour = random.integers(hour_count, size=SIZE) // (1 if lag else 6) * (1 if lag else 6)
        rows = pd.DataFrame(
            {
                "arm": np.where(is_treated, "email", "control"),
                "assigned_hour": random.integers(24) + hour + lag * is_treated,
            }
        )
        totals = ExperimentAggregator(rows)
        (result,) = check_randomisation(
            totals.arm_totals, totals.hour_totals, [], RANDOMISATION_THRESHOLDS
        )
        alarms.append("changes over time" in result.finding)
    assert_rate_at_most(f"false alarms, {name}", alarms, 0.005)
