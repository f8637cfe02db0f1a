"""A simulated quarter of a shop with a weekly newsletter, a win-back coupon and a cart trigger."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

OPENED_AT, STARTED_AT = pd.Timestamp("2025-10-06"), pd.Timestamp("2026-01-01")
DAY_COUNT, HOLDOUT_SHARE, MEAN_ORDER = 90, 0.05, 50
CAMPAIGNS = {
    "newsletter": {
        "experiments": "newsletter_*",
        "split": {"control": 1, "newsletter": 4},
        "outcome_days": 3,
        "contact_cost": 0.02,
        "metrics": [{"name": "unsubscribed", "direction": "lower", "cost": 10}],
    },
    "winback": {
        "experiments": "winback_*",
        "audience": "segment = 'lapsed'",
        "outcome_days": 14,
        "contact_cost": 0.3,
        "coupon_cost": 5,
        "budget": 900,
    },
    "cart_trigger": {"experiments": "cart", "outcome_days": 2, "contact_cost": 0.05, "list": False},
}


@dataclass(frozen=True)
class Programme:
    customers: pd.DataFrame
    events: pd.DataFrame
    experiment: pd.DataFrame
    # By campaign, the revenue of the orders that its contacts caused.
    true_revenue: pd.Series


def is_in_holdout(customer_id):
    digest = hashlib.md5(f"holdout:{customer_id}".encode()).hexdigest()
    return int(digest[:12], 16) < HOLDOUT_SHARE * 2**48


def simulate_programme(size, seed=0, newsletter_effect=0.03):
    """Only `keen` customers respond to the newsletter, and twice as strongly as on average."""
    random = np.random.default_rng(seed)
    ids = np.array([f"s0c{index}" for index in range(size)])
    is_lapsed, is_keen = random.random(size) < 0.4, random.random(size) < 0.5
    is_reachable = ~np.array(list(map(is_in_holdout, ids)))
    day_count = (STARTED_AT - OPENED_AT).days + DAY_COUNT
    buyers = np.repeat(ids, random.poisson(day_count * np.where(is_lapsed, 0.002, 0.01)))
    times = OPENED_AT + pd.to_timedelta(random.uniform(0, day_count, len(buyers)), "D")
    orders, assignments = [pd.DataFrame({"customer_id": buyers, "occurred_at": times})], []

    def add_send(campaign, experiment_id, mask, day, treated_share, effect):
        rows = np.flatnonzero(mask & is_reachable)
        is_treated = random.random(len(rows)) < treated_share
        sent_at = STARTED_AT + pd.to_timedelta(np.broadcast_to(day, size)[rows], "D")
        sent = pd.DataFrame({"customer_id": ids[rows], "assigned_at": sent_at})
        has_left = is_treated * (campaign == "newsletter") * (random.random(len(rows)) < 0.004)
        arm = np.where(is_treated, campaign, "control")
        assignments.append(sent.assign(experiment_id=experiment_id, arm=arm, unsubscribed=has_left))
        caused = sent[is_treated & (random.random(len(rows)) < np.broadcast_to(effect, size)[rows])]
        occurred_at = caused.assigned_at + pd.to_timedelta(random.random(len(caused)), "D")
        orders.append(caused[["customer_id"]].assign(occurred_at=occurred_at, campaign=campaign))

    for week in range(13):
        effect = 2 * newsletter_effect * is_keen
        add_send("newsletter", f"newsletter_{week:02}", True, 7 * week + 0.4, 0.8, effect)
    add_send("winback", "winback_january", is_lapsed, 12.5, 0.5, 0.2)
    add_send(
        "cart_trigger", "cart", random.random(size) < 0.3, random.uniform(0, 87, size), 0.5, 0.1
    )
    events = pd.concat(orders, ignore_index=True).assign(event_type="purchase")
    events["revenue"] = random.gamma(4, MEAN_ORDER / 4, len(events)).round(2)
    customers = pd.DataFrame({"customer_id": ids, "keen": is_keen}).assign(
        segment=np.where(is_lapsed, "lapsed", "active"),
        email=[f"{each}@example.com" for each in ids],
    )
    true_revenue = events.groupby("campaign").revenue.sum()
    true_revenue["all_campaigns"] = true_revenue.sum()
    return Programme(
        customers, events.drop(columns="campaign"), pd.concat(assignments), true_revenue
    )


def write_programme(project, programme):
    project.write_input("events", programme.events, "events.parquet")
    project.write_input("experiment", programme.experiment, "experiment.parquet")
    project.write_input("customers", programme.customers, features="keen", export_columns="email")
    project.settings = {
        "campaigns": CAMPAIGNS,
        "holdout": {"share": HOLDOUT_SHARE},
        "value_per_conversion": 20,
        "as_of": STARTED_AT + pd.Timedelta(days=DAY_COUNT),
        "dataset": "shop",
        # The newsletters raise the lapsed customers' orders after the coupon's test.
        "accept": [{"check": "feature_drift", "until": "2026-12-31", "reason": "Newsletters"}],
    } | project.settings
