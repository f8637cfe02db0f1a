"""The held-out figures of `auto` on real campaigns, as means over five values of `uplift_seed`.

It needs hillstrom.csv and insurance_campaign.parquet in UPLIFT_TEST_DATA.
"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
from harness import ROOT, build

sys.path.append(str(ROOT / "tests/support"))
from campaigns import get_hillstrom_input, get_insurance_input

DATA = Path(os.environ["UPLIFT_TEST_DATA"]).resolve()
EXPERIMENTS = {
    "Hillstrom, conversion": get_hillstrom_input(DATA),
    "Hillstrom, conversion with visits": get_hillstrom_input(DATA, metrics=["visit"]),
    "Hillstrom, visits": get_hillstrom_input(DATA, "visit"),
    "Insurance": get_insurance_input(DATA),
}
FIGURES = """
    select
        arm,
        100 * qini as qini,
        100 * (qini_ci_high - qini_ci_low) / 3.92 as qini_error,
        100 * top_30_uplift as top_30,
        100 * (whole.incremental_outcome - most.incremental_outcome)
        / (whole.customer_count - most.customer_count) as bottom_20,
        calibration_slope
    from uplift_leaderboard
    join (from uplift_qini where ranking = 'uplift' and share_contacted = 1) as whole using (arm)
    join (from uplift_qini where ranking = 'uplift' and share_contacted = 0.8) as most using (arm)
    where is_served
"""


def measure_seed(experiment: dict[str, object], seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as directory:
        selection = ("--select", "+uplift_leaderboard", "+uplift_qini")
        build(Path(directory), *selection, experiment=experiment, seed=seed)
        with duckdb.connect(f"{directory}/warehouse.duckdb") as warehouse:
            return warehouse.sql(FIGURES).df()


if __name__ == "__main__":
    for name, experiment in EXPERIMENTS.items():
        table = pd.concat(measure_seed(experiment, seed) for seed in range(5)).groupby("arm")
        figures = table.mean().assign(calibration_slope=table.calibration_slope.median())
        print(f"{name}, in points. The slope is a median.\n{figures.round(3)}\n", flush=True)
