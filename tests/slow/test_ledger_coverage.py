"""The ledger's intervals where a second list goes out inside the first one's outcome window."""

from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from project_tables import read_table
from rates import assert_rate_at_least

from persuadable.store.state import FORMAT_VERSION
from persuadable.targeting.allocation import NO_ARM
from persuadable.targeting.randomisation import assign_arms

RUN_COUNT, SIZE, TARGET_COUNT = 200, 5_000, 3_000
FIRST_DAY, DAY = pd.Timestamp("1990-01-01"), pd.Timedelta(days=1)
ORDER_VALUE, EFFECT, MARGIN = 100, 0.2, 0.4
# The days between the lists, and who is eligible for the second, by the first's target and arm.
SCENARIOS = {
    "after the contact gap": (14, lambda is_target, is_contacted: np.ones(SIZE, bool)),
    "within the contact gap": (2, lambda is_target, is_contacted: ~is_target & ~is_contacted),
    "only the contacted relisted": (14, lambda is_target, is_contacted: ~is_target | is_contacted),
}


def draw_list(random, is_eligible):
    is_target = is_eligible & (is_eligible.cumsum() <= min(TARGET_COUNT, 0.8 * is_eligible.sum()))
    offers = SimpleNamespace(
        arm_count=1, is_eligible=is_eligible, hash_key=random.integers(2**48, size=SIZE)
    )
    assignment = assign_arms(offers, np.where(is_target, 0, NO_ARM), 0.1, 0.05)
    entries = pd.DataFrame(
        {
            "customer_id": np.arange(SIZE).astype(str),
            "arm": np.where(assignment.arm == 0, "email", "control"),
            "target_arm": np.where(is_target, "email", None),
            "probability": assignment.probability,
            "contact_cost": 1.0 * (assignment.arm == 0),
            "coupon_cost": 0.0,
            "harm_cost": 0.0,
        }
    )
    return entries[is_eligible], is_target, assignment.arm == 0


def simulate_run(random, run, interval_days, compute_eligibility):
    """Each e-mail adds an order on the next day with probability EFFECT."""
    start = FIRST_DAY + 60 * run * DAY
    first, is_target, is_contacted = draw_list(random, np.ones(SIZE, bool))
    second, _, is_contacted_again = draw_list(random, compute_eligibility(is_target, is_contacted))
    rates = {1: EFFECT * is_contacted, interval_days + 1: EFFECT * is_contacted_again, 20: 0.1}
    orders = [
        pd.DataFrame({"customer_id": np.flatnonzero(random.random(SIZE) < rate)}).assign(
            occurred_at=start + day * DAY
        )
        for day, rate in rates.items()
    ]
    entries = [
        first.assign(release_id=f"first{run}", sent_at=start),
        second.assign(release_id=f"second{run}", sent_at=start + interval_days * DAY),
    ]
    return pd.concat(entries), pd.concat(orders)


def store_lists(project, entries):
    project.run_model("erasure")
    common = f"{FORMAT_VERSION} as format_version, 'shop' as dataset, sent_at as created_at"
    with duckdb.connect(project.warehouse) as connection:
        connection.register("entries", entries)
        for table, columns in {
            "contacts": "* exclude (sent_at)",
            "sendings": "release_id, sent_at, 'default' as campaign",
            "lists": f"release_id, 'revenue' as outcome, {MARGIN} as value",
        }.items():
            connection.execute(
                f"insert into uplift_state_{table} by name "
                f"select distinct {common}, {columns} from entries"
            )


@pytest.mark.parametrize("name", SCENARIOS)
def test_interval_holds_the_true_profit(tmp_path, name):
    random = np.random.default_rng(0)
    runs = [simulate_run(random, run, *SCENARIOS[name]) for run in range(RUN_COUNT)]
    entries, orders = map(pd.concat, zip(*runs, strict=True))
    project = DbtProject(tmp_path, dataset="shop", outcome_days=30, as_of="2024-01-01")
    orders = orders.assign(event_type="purchase", revenue=ORDER_VALUE)
    project.write_input("events", orders, "orders.parquet")
    store_lists(project, entries)
    project.build_models("uplift_ledger")
    ledger = read_table(project, "uplift_ledger")
    for prefix in ("first", "second"):
        rows = ledger[ledger.release_id.str.startswith(prefix)]
        true_profit = rows.contacts * (EFFECT * ORDER_VALUE * MARGIN - 1)
        is_covered = true_profit.between(
            rows.delivered_profit_ci_low, rows.delivered_profit_ci_high
        )
        assert len(rows) == RUN_COUNT
        assert_rate_at_least(f"ledger coverage, {name}, {prefix} list", is_covered, 0.9)
        assert rows.delivered_profit.sum() == pytest.approx(true_profit.sum(), rel=0.1)
