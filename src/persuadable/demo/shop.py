"""A shop whose customers are of four hidden types, which show only in how they browse and buy."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.records import to_table

OPENED_AT = datetime(2025, 1, 6)
WEEKS = 26
SECONDS_PER_WEEK = 7 * 86_400
STEPS = ["page_view", "search", "product_view", "add_to_cart", "checkout", "purchase"]
DEVICES, CHANNELS = ["desktop", "mobile"], ["organic", "email", "paid"]
PRODUCT_COUNT = 400
# Of the first page views and searches of a visit, and the strangers' events for each of those.
LOGGED_OUT_SHARE, STRANGER_SHARE = 0.8, 0.5

# Each column of the seed, with one value for each customer.
type Traits = dict[str, np.ndarray]


@dataclass(frozen=True)
class CustomerType:
    """A row of the seed `uplift_demo_types`."""

    customer_type: str
    share: float
    baseline: float
    uplift: float
    coupon_uplift: float
    visits_a_week: float
    views_a_visit: float
    cart_rate: float
    email_share: float


def draw_customers(size: int, types: list[CustomerType]) -> Traits:
    generator = np.random.default_rng(0)
    table = to_table(types, CustomerType).sort_by("customer_type")
    drawn = table.take(generator.choice(len(types), size, p=table["share"]))
    traits = {name: drawn[name].to_numpy() for name in drawn.column_names}
    for name in ("visits_a_week", "views_a_visit"):
        traits[name] = traits[name] * generator.gamma(12, 1 / 12, size)
    traits["mobile_share"] = generator.beta(2, 3, size)
    traits["customer_id"] = np.char.add("c", np.arange(size).astype(str))
    return traits


def _decode_labels(codes: np.ndarray, names: list[str] | pa.Array) -> pa.Array:
    return pa.array(names).take(codes)


def simulate_week(traits: Traits, week: int, uplift: np.ndarray | float = 0) -> pa.Table:
    """`uplift` adds to each customer's probability of buying. Each week has its own seed."""
    generator, size = np.random.default_rng([1, week]), len(traits["baseline"])
    buyers = np.flatnonzero(generator.random(size) < traits["baseline"] + uplift)
    browsers = np.repeat(np.arange(size), generator.poisson(traits["visits_a_week"]))
    visitor = np.concatenate([buyers, browsers])
    visits = len(visitor)

    def draw_flags(probability: np.ndarray | float) -> np.ndarray:
        return generator.random(visits) < probability

    buys = np.arange(visits) < len(buyers)
    fills_cart = buys | draw_flags(traits["cart_rate"][visitor])
    views = 1 + generator.poisson(traits["views_a_visit"][visitor])
    checks_out = buys | (fills_cart & draw_flags(0.3))
    steps = np.column_stack([draw_flags(0.3), draw_flags(0.2), views, fills_cart, checks_out, buys])
    visit = np.repeat(np.arange(visits), steps.sum(axis=1))
    step = np.repeat(np.tile(np.arange(len(STEPS)), visits), steps.ravel())
    position = np.arange(len(visit)) - np.searchsorted(visit, visit)
    started = week * SECONDS_PER_WEEK + generator.integers(0, SECONDS_PER_WEEK - 2_700, visits)
    seconds = started[visit] + position * generator.integers(15, 60, visits)[visit]
    channel = np.where(draw_flags(traits["email_share"][visitor]), 1, 2 * draw_flags(0.25))
    return pa.table(
        {
            "customer_id": _decode_labels(visitor[visit], traits["customer_id"]),
            "occurred_at": np.datetime64(OPENED_AT, "us") + seconds.astype("timedelta64[s]"),
            "event_type": _decode_labels(step, STEPS),
            "device": _decode_labels(
                draw_flags(traits["mobile_share"][visitor])[visit] * 1, DEVICES
            ),
            "channel": _decode_labels(channel[visit], CHANNELS),
            "product_id": pa.array(generator.integers(0, PRODUCT_COUNT, len(step)), mask=step != 2),
            "revenue": pa.array(generator.lognormal(3.9, 0.5, len(step)).round(2), mask=step != 5),
        }
    )


def anonymise_browsing(events: pa.Table, week: int) -> pa.Table:
    """Gives each device a cookie. Some visits begin logged out, and strangers never log in."""
    generator, size = np.random.default_rng([3, week]), events.num_rows
    number = pc.utf8_slice_codeunits(events["customer_id"], 1)
    cookie = pc.binary_join_element_wise(events["device"], number, "-")
    is_entry = pc.is_in(events["event_type"], pa.array(STEPS[:2])).to_numpy()
    is_logged_out = is_entry & (generator.random(size) < LOGGED_OUT_SHARE)
    customer_id = pc.if_else(is_logged_out, None, events["customer_id"])
    known = events.set_column(0, "customer_id", customer_id).append_column("anonymous_id", cookie)
    strangers = known.filter(is_logged_out & (generator.random(size) < STRANGER_SHARE))
    cookie = pc.binary_join_element_wise(strangers["anonymous_id"], "stranger", "-")
    strangers = strangers.set_column(known.num_columns - 1, "anonymous_id", cookie)
    return pa.concat_tables([known, strangers])


def count_orders_and_carts(traits: Traits, events: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Each customer's orders, and the carts that they abandoned."""
    counts = []
    for step in ("purchase", "add_to_cart"):
        ids = events["customer_id"].filter(pc.equal(events["event_type"], step))
        indices = pc.utf8_slice_codeunits(ids, 1).cast(pa.int64()).to_numpy()
        counts.append(np.bincount(indices, minlength=len(traits["baseline"])))
    return counts[0], counts[1] - counts[0]


def simulate_scenario_week(
    scenario: str, traits: Traits, week: int, uplift: np.ndarray
) -> pa.Table:
    weeks_left = WEEKS - week
    if scenario == "redesign" and weeks_left <= 5:
        traits = traits | {
            "views_a_visit": traits["views_a_visit"] + 2.5,
            "mobile_share": (traits["mobile_share"] + 1) / 2,
        }
    if scenario == "buying_rate" and weeks_left <= 5:
        traits = traits | {"baseline": traits["baseline"] * 0.7}
    events = anonymise_browsing(simulate_week(traits, week, uplift), week)
    if scenario == "broken_tag" and weeks_left == 1:
        # The browser's tag is gone, and only the server's events still arrive.
        return events.filter(pc.field("event_type").isin(["checkout", "purchase"]))
    return events
