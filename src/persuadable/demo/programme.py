"""The demo's second quarter: a promotion and its list, a coupon, a newsletter and a trigger."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from persuadable.demo.shop import (
    OPENED_AT,
    WEEKS,
    CustomerType,
    Traits,
    count_orders_and_carts,
    draw_customers,
    simulate_scenario_week,
)
from persuadable.records import TIMESTAMP

PROMOTION_WEEK, WINBACK_WEEK, LIST_WEEK = 13, 17, 20
SENT_LIST_ID = "promotion_list"
NEWSLETTER_WEEKS, TRIGGER_WEEKS = range(14, 25, 2), range(21, 25)
# The sent list targets those who abandoned this many carts in these weeks.
MIN_CART_COUNT, CART_WEEKS = 3, range(8, PROMOTION_WEEK)
HOLDOUT_SHARE, SUBSCRIBER_SHARE, MAILED_SHARE = 0.05, 0.15, 0.8
NEWSLETTER_UPLIFT, TRIGGER_UPLIFT, UNSUBSCRIBE_RATE = 0.012, 0.04, 0.002
TRUTH_SCHEMA = pa.schema(
    dict.fromkeys(["customer_id", "customer_type"], pa.string()) | {"true_uplift": pa.float64()}
)


@dataclass(frozen=True)
class SimulatedShop:
    events: pa.Table
    experiment: pa.Table
    holdout: pa.Table
    # Each customer's hidden type, which no model reads.
    truth: pa.Table


@dataclass(frozen=True)
class Send:
    """The arrays have one value for each customer of the shop."""

    experiment_id: str
    arm: str
    week: int
    is_assigned: np.ndarray
    is_drawn: np.ndarray
    uplift: np.ndarray | float

    @property
    def is_contacted(self) -> np.ndarray:
        return self.is_assigned & self.is_drawn

    @property
    def sent_at(self) -> datetime:
        return OPENED_AT + timedelta(weeks=self.week)

    def to_table(self, traits: Traits) -> pa.Table:
        size = len(self.is_assigned)
        has_left = np.random.default_rng([7, self.week]).random(size) < UNSUBSCRIBE_RATE
        columns = {
            "experiment_id": pa.repeat(self.experiment_id, size),
            "customer_id": traits["customer_id"],
            "arm": np.where(self.is_drawn, self.arm, "control"),
            "assigned_at": pa.repeat(pa.scalar(self.sent_at, TIMESTAMP), size),
            "unsubscribed": 1 * (has_left & self.is_drawn),
        }
        return pa.table(columns).filter(self.is_assigned)


def _draw_uniform(traits: Traits, *seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random(len(traits["baseline"]))


def _draw_reachable(traits: Traits) -> np.ndarray:
    return _draw_uniform(traits, 4) >= HOLDOUT_SHARE


def draw_sent_list(traits: Traits, cart_counts: np.ndarray) -> Send:
    """`cart_counts` holds each customer's abandoned carts in `CART_WEEKS`."""
    is_target = _draw_reachable(traits) & (cart_counts >= MIN_CART_COUNT)
    is_drawn = _draw_uniform(traits, 5) < MAILED_SHARE
    return Send(SENT_LIST_ID, "email", LIST_WEEK, is_target, is_drawn, traits["uplift"])


def _iter_experiments(
    scenario: str, traits: Traits, orders: np.ndarray, carts: np.ndarray
) -> Iterator[Send]:
    """The sends of the week that follows those of `orders` and `carts`, by (week, customer)."""
    week, is_reachable = len(orders), _draw_reachable(traits)
    draw = _draw_uniform(traits, 6, week)
    if week == PROMOTION_WEEK:
        # The global holdout begins after this test.
        priority = _draw_uniform(traits, 2) + (scenario == "non_random") * traits["baseline"]
        is_drawn = priority > (np.median(priority) if scenario == "non_random" else 0.5)
        yield Send("promotion", "email", week, np.ones_like(is_drawn), is_drawn, traits["uplift"])
    if week == WINBACK_WEEK:
        is_lapsed = is_reachable & ~orders[-12:].any(axis=0)
        yield Send("winback", "coupon", week, is_lapsed, draw < 0.5, traits["coupon_uplift"])
    if week in NEWSLETTER_WEEKS:
        is_subscribed = is_reachable & (_draw_uniform(traits, 8) < SUBSCRIBER_SHARE)
        name, is_drawn = f"newsletter_week_{week}", draw < MAILED_SHARE
        yield Send(name, "newsletter", week, is_subscribed, is_drawn, NEWSLETTER_UPLIFT)
    if week in TRIGGER_WEEKS:
        is_first = (carts[-1] > 0) & ~carts[TRIGGER_WEEKS.start - 1 : -1].any(axis=0)
        is_drawn = _draw_uniform(traits, 9) < 0.5
        yield Send(
            "cart_trigger", "voucher", week, is_reachable & is_first, is_drawn, TRIGGER_UPLIFT
        )


def simulate_shop(size: int, scenario: str, types: list[CustomerType]) -> SimulatedShop:
    traits = draw_customers(size, types)
    orders, carts = np.zeros((2, WEEKS, size), int)
    events = []
    assignments: list[pa.Table] = []
    for week in range(WEEKS):
        sends = list(_iter_experiments(scenario, traits, orders[:week], carts[:week]))
        assignments += (send.to_table(traits) for send in sends)
        if week == LIST_WEEK:
            sends.append(draw_sent_list(traits, carts[CART_WEEKS].sum(axis=0)))
        uplift = sum((send.is_contacted * send.uplift for send in sends), np.zeros(size))
        events.append(simulate_scenario_week(scenario, traits, week, uplift))
        orders[week], carts[week] = count_orders_and_carts(traits, events[-1])
    truth = [traits["customer_id"], traits["customer_type"], traits["uplift"]]
    return SimulatedShop(
        events=pa.concat_tables(events),
        experiment=pa.concat_tables(assignments),
        holdout=pa.table({"customer_id": traits["customer_id"][~_draw_reachable(traits)]}),
        truth=pa.table(truth, schema=TRUTH_SCHEMA),
    )
