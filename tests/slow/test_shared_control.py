"""Sends whose outcome windows overlap, with one control group or with one each."""

import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from project_tables import read_table

SIZE, SEND_COUNT, ORDER_VALUE = 20_000, 4, 50
STARTED_AT, DAY = pd.Timestamp("2026-01-05"), pd.Timedelta(days=1)


def write_sends(project, redrawn_share):
    """Weekly sends, whose extra orders come after 2 or 9 days. Returns the revenue of those."""
    random, customer_ids = np.random.default_rng(0), np.arange(SIZE).astype(str)
    times = STARTED_AT + pd.to_timedelta(random.uniform(-7, 40, SIZE), "D")
    orders, sends = [pd.DataFrame({"customer_id": customer_ids, "occurred_at": times})], []
    is_treated = random.random(SIZE) < 0.8
    for week in range(SEND_COUNT):
        is_redrawn = random.random(SIZE) < redrawn_share
        is_treated = np.where(is_redrawn, random.random(SIZE) < 0.8, is_treated)
        sent_at, arm = STARTED_AT + 7 * week * DAY, np.where(is_treated, "email", "control")
        send = pd.DataFrame({"customer_id": customer_ids, "arm": arm})
        sends.append(send.assign(experiment_id=f"week_{week}", assigned_at=sent_at))
        for lag in (2, 9):
            buyers = send[is_treated & (random.random(SIZE) < 0.1)]
            orders.append(buyers[["customer_id"]].assign(occurred_at=sent_at + lag * DAY))
    events = pd.concat(orders).assign(event_type="purchase", revenue=ORDER_VALUE)
    project.write_input("events", events, "events.parquet")
    project.write_input("experiment", pd.concat(sends), split={"control": 1, "email": 4})
    return ORDER_VALUE * (len(events) - SIZE)


@pytest.mark.parametrize(("redrawn_share", "status"), [(0, "warn"), (1, "pass")])
def test_an_order_counts_once(tmp_path, redrawn_share, status):
    project = DbtProject(tmp_path, outcome_days=14, as_of="2026-02-14", contact_cost=0.1)
    # Under one control group, effects this strong unbalance the later sends' features.
    project.settings["thresholds"] = {"covariate_balance": {"fail": 0}}
    true_revenue = write_sends(project, redrawn_share)
    project.build_models("uplift_campaign_returns", "int_uplift__event_checks")
    total = read_table(project, "uplift_campaign_returns").query("period == 'all'").iloc[0]
    assert total.send_count == SEND_COUNT
    assert total.incremental_revenue == pytest.approx(true_revenue, rel=0.1)
    check = project.query("from int_uplift__event_checks where check_name = 'shared_control'")
    assert check.status.item() == status
