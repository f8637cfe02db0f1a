"""Small random event logs, and reference implementations of what the SQL computes from them."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2025-01-06")
TYPES = ["page", "product_view", "search", "add_to_cart", "checkout", "purchase", "refund"]
GAP = pd.Timedelta(minutes=30)


def make_random_log(seed, days=100, burst_count=500, customer_count=12):
    """Bursts whose pauses cluster around the session gap, with ties, late loads and order lines."""
    generator = np.random.default_rng(seed)
    burst = np.repeat(np.arange(burst_count), generator.integers(1, 8, burst_count))
    size = len(burst)
    pauses = (
        pd.Series(generator.choice([0, 1, 600, 1_799, 1_800, 1_801], size)).groupby(burst).cumsum()
    )
    seconds = generator.integers(0, days * 144, burst_count)[burst] * 600 + pauses
    occurred_at = START + pd.to_timedelta(seconds, unit="s")
    delay = generator.choice([0, 0, 0, 0, 0, 900, 400_000], size)
    return pd.DataFrame(
        {
            "customer_id": generator.integers(0, customer_count, burst_count)[burst].astype(str),
            "occurred_at": occurred_at,
            "loaded_at": occurred_at + pd.to_timedelta(delay, unit="s"),
            "event_type": generator.choice(TYPES, size),
            "order_id": burst.astype(str),
            "revenue": generator.integers(1, 9_000, size) / 100,
            "device": generator.choice(["mobile", "desktop"], burst_count)[burst],
            "channel": generator.choice(["email", "cpc", "organic"], size),
            "product_id": generator.integers(0, 30, size).astype(str),
        }
    )


def make_linked_log(seed, days, customer_count=40):
    """A random log with event ids. A third is logged out, and some devices are shared."""
    log = make_random_log(seed, days, burst_count=15 * days, customer_count=customer_count)
    random = np.random.default_rng(seed)
    device = log.customer_id + "-" + (log.order_id.astype(int) % 3).astype(str)
    return log.assign(
        event_id=log.index.astype(str),
        anonymous_id=device.mask(random.random(len(log)) < 0.05, "tablet"),
        customer_id=log.customer_id.where(random.random(len(log)) > 0.33),
    ).astype({"occurred_at": "datetime64[us]", "loaded_at": "datetime64[us]"})


def edit_log(log, random, now):
    """Deletes, changes and adds a few events and links of `make_linked_log`, before `now`."""

    def sample_rows(count=2):
        return log[log.loaded_at < now].sample(count, random_state=random)

    log = log.drop(sample_rows().index)
    log.loc[sample_rows().index, "event_type"] = "purchase"
    log.loc[sample_rows().index, "product_id"] = "other"
    # One customer loses every link, and so does one other device.
    logins = sample_rows(30).dropna()
    unlinked, device = logins.customer_id.iloc[0], logins.anonymous_id.iloc[1]
    log.loc[log.customer_id == unlinked, "anonymous_id"] = None
    log.loc[log.anonymous_id == device, "customer_id"] = None
    # Bursts around a midnight, and around the start of each feature window.
    days_ago = np.repeat([random.integers(1, 90), 7, 28, 84], 3)
    seconds = random.choice([-1_500, -1, 0, 1, 1_200], len(days_ago)) - 86_400 * days_ago
    times = now + pd.to_timedelta(seconds, unit="s")
    bursts = sample_rows(4).iloc[np.repeat(range(4), 3)]
    late = now - pd.Timedelta(hours=1)
    added = [
        bursts.assign(occurred_at=times, loaded_at=times, event_id=None),
        sample_rows().assign(loaded_at=late, event_id=None),
        # Copies on another day, and under another identity.
        sample_rows().assign(occurred_at=late, loaded_at=late),
        sample_rows().assign(occurred_at=times[0], loaded_at=times[0], customer_id="7"),
        sample_rows().assign(customer_id=None, anonymous_id=device),
        # Logins, now and in the past.
        log[log.customer_id.isna() & (log.loaded_at < now)]
        .sample(4, random_state=random)
        .assign(
            customer_id=["1", "2", "3", "new"], event_id=None, loaded_at=[late, late, *times[:2]]
        ),
    ]
    return pd.concat([log, *added], ignore_index=True).astype(log.dtypes)


def make_events(*rows, columns=("customer_id", "occurred_at", "event_type")):
    """A row may omit its last values, which are then null."""
    table = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
    times = [name for name in table if name.endswith("_at")]
    return table.assign(**{name: pd.to_datetime(table[name], format="ISO8601") for name in times})


def compute_reference_sessions(log, gap):
    sessions = []
    for customer, time in sorted(zip(log.customer_id, log.occurred_at, strict=True)):
        if sessions and sessions[-1][0] == customer and time - sessions[-1][2] < gap:
            sessions[-1][2:] = time, sessions[-1][3] + 1
        else:
            sessions.append([customer, time, time, 1])
    return sessions


def compute_reference_features(log, customer, as_of, days):
    known = log[(log.customer_id == customer) & (log.loaded_at < as_of)]
    known = known.sort_values(["occurred_at", "channel", "device"])
    pause = known.occurred_at.diff()
    purchases = known[known.event_type == "purchase"].sort_values(["loaded_at", "occurred_at"])
    known = known.assign(
        starts=~(pause < GAP),
        pause=pause.where(pause < GAP).dt.total_seconds(),
        is_order=known.index.isin(purchases.drop_duplicates("order_id").index),
        days_ago=(as_of - known.occurred_at) / pd.Timedelta(days=1),
    )
    rows = known[known.days_ago <= days]
    day, event_type = np.ceil(rows.days_ago), rows.event_type
    visits = rows.starts.sum() or np.nan
    return {
        "events": len(rows),
        "visits": rows.starts.sum(),
        "active_days": day.nunique(),
        "minutes": rows.pause.sum() / 60,
        "days_since_visit": rows.days_ago.min(),
        "days_since_order": rows.days_ago[rows.is_order].min(),
        "views_per_visit": (event_type == "product_view").sum() / visits,
        "abandoned_carts": len(set(day[event_type == "add_to_cart"]) - set(day[rows.is_order])),
        "orders": rows.is_order.sum(),
        "revenue": rows.revenue[event_type == "purchase"].sum()
        - rows.revenue[event_type == "refund"].sum(),
        "email_share": (rows.starts & (rows.channel == "email")).sum() / visits,
        "products": rows.product_id.nunique(),
    }
