"""Sessions, feature snapshots and a daily scoring run, hand-built in pandas and in Polars.

Runs in the peers' own environment: peer_pipelines.py LIBRARY JOB EVENTS CUSTOMERS AS_OF...
JOB is `history` (the given customers at every as-of time, and everyone at the last), `daily`
(everyone at the last, then scored and compared with the training bins), or `recent` (the same,
from only the last 84 days of the log). EVENTS is a directory of Parquet files.
"""

import json
import sys
import time
from datetime import datetime, timedelta
from typing import Any

import numpy as np

GAP, DAY = timedelta(minutes=30), timedelta(days=1)
TYPES = ["product_view", "search", "add_to_cart", "checkout", "purchase"]
SUMS = [
    "events",
    "visits",
    "minutes",
    *TYPES,
    "revenue",
    "mobile",
    "email",
    "paid",
    "days",
    "abandoned",
]
WINDOWS = (7, 28, 84)


def add_ratios(table: Any, days: int, column: Any) -> dict[str, Any]:
    visits = column(table, f"visits_{days}")
    per_visit = {
        f"{name}_per_visit_{days}": column(table, f"{name}_{days}") / visits
        for name in ("product_view", "purchase", "mobile", "email", "paid")
    }
    return per_visit | {
        f"order_value_{days}": column(table, f"revenue_{days}") / column(table, f"purchase_{days}")
    }


class Pandas:
    def __init__(self, path: str, since: datetime) -> None:
        import pandas as pd

        self.pd = pd
        events = pd.read_parquet(
            path, read_dictionary=["customer_id", "event_type", "device", "channel"]
        )
        events = events[
            events.customer_id.notna() & events.occurred_at.between(since, datetime.now())
        ]
        events = events.iloc[np.lexsort((events.occurred_at, events.customer_id.cat.codes))]
        pause = events.occurred_at.diff()
        is_new = (events.customer_id.cat.codes.diff() != 0) | (pause >= GAP)
        self.events = events.assign(
            **{name: events.event_type == name for name in TYPES},
            visits=is_new,
            minutes=pause.dt.total_seconds().where(~is_new, 0) / 60,
        )
        self.sessions = self.events.groupby(is_new.cumsum(), sort=False).agg(
            customer_id=("customer_id", "first"),
            started_at=("occurred_at", "first"),
            ended_at=("occurred_at", "last"),
            events=("visits", "size"),
            device=("device", "first"),
            channel=("channel", "first"),
            **{name: (name, "sum") for name in [*TYPES, "revenue"]},
        )

    def compute_features(self, sampled: list[str], times: list[datetime]) -> Any:
        events = self.events[self.events.occurred_at >= times[0] - 84 * DAY]
        events = events.assign(
            day=events.occurred_at.dt.floor("D"),
            events=1,
            ordered_at=events.occurred_at.where(events.purchase),
            mobile=events.visits & (events.device == "mobile"),
            email=events.visits & (events.channel == "email"),
            paid=events.visits & (events.channel == "paid"),
        )
        by_day = events.groupby(["customer_id", "day"], sort=False, observed=True)
        daily = (
            by_day[SUMS[:-2]].sum().join(by_day[["occurred_at", "ordered_at"]].max()).reset_index()
        )
        daily = daily.assign(days=1, abandoned=(daily.add_to_cart > 0) & (daily.purchase == 0))
        products = events.loc[events.product_id.notna(), ["customer_id", "day", "product_id"]]
        some = daily[daily.customer_id.isin(sampled)], products[products.customer_id.isin(sampled)]
        snapshots = []
        for as_of in times:
            totals, seen = (daily, products) if as_of == times[-1] else some
            parts = []
            for days in WINDOWS:
                inside, viewed = (
                    each[(each.day >= as_of - days * DAY) & (each.day < as_of)].groupby(
                        "customer_id", observed=False
                    )
                    for each in (totals, seen)
                )
                part = (
                    inside[SUMS]
                    .sum()
                    .join((as_of - inside[["occurred_at", "ordered_at"]].max()) / DAY)
                )
                part = (
                    part.assign(products=viewed.product_id.nunique()) if days > 7 else part
                ).add_suffix(f"_{days}")
                parts.append(part.assign(**add_ratios(part, days, lambda table, name: table[name])))
            snapshot = self.pd.concat(parts, axis=1)
            snapshots.append(
                snapshot if as_of == times[-1] else snapshot[snapshot.index.isin(sampled)]
            )
        self.all = self.pd.concat(snapshots, keys=times)
        return snapshots[-1]


class Polars:
    def __init__(self, path: str, since: datetime) -> None:
        import polars as pl

        self.pl, at = pl, pl.col("occurred_at")
        pause, customer = at.diff(), pl.col("customer_id")
        is_new = ((customer != customer.shift()) | (pause >= GAP)).fill_null(True)
        self.events = (
            pl.scan_parquet(path)
            .filter(customer.is_not_null(), at.is_between(since, datetime.now()))
            .cast(dict.fromkeys(["customer_id", "event_type", "device", "channel"], pl.Categorical))
            .sort(customer.to_physical(), at)
            .with_columns(
                *((pl.col("event_type") == name).alias(name) for name in TYPES),
                visits=is_new,
                minutes=pl.when(is_new).then(0).otherwise(pause.dt.total_seconds() / 60),
            )
            .collect()
        )
        self.sessions = self.events.group_by(pl.col("visits").cum_sum()).agg(
            pl.col("customer_id", "device", "channel").first(),
            pl.col(*TYPES, "revenue").sum(),
            started_at=at.first(),
            ended_at=at.last(),
            events=pl.len(),
        )

    def compute_features(self, sampled: list[str], times: list[datetime]) -> Any:
        pl = self.pl
        at, visits, day = pl.col("occurred_at"), pl.col("visits"), pl.col("day")
        events = (
            self.events.lazy()
            .filter(at >= times[0] - 84 * DAY)
            .with_columns(
                day=at.dt.truncate("1d"),
                events=1,
                ordered_at=pl.when("purchase").then(at),
                mobile=visits & (pl.col("device") == "mobile"),
                email=visits & (pl.col("channel") == "email"),
                paid=visits & (pl.col("channel") == "paid"),
            )
        )
        daily = events.group_by("customer_id", "day").agg(
            pl.col(SUMS[:-2]).sum(), pl.col("occurred_at", "ordered_at").max()
        )
        daily = daily.with_columns(
            days=1, abandoned=(pl.col("add_to_cart") > 0) & (pl.col("purchase") == 0)
        ).collect()
        products = events.select("customer_id", "day", "product_id").drop_nulls().collect()
        everyone = self.events.select("customer_id").unique()
        some = [
            each.filter(pl.col("customer_id").is_in(sampled))
            for each in (everyone, daily, products)
        ]
        snapshots = []
        for as_of in times:
            snapshot, totals, seen = (
                each.lazy()
                for each in ((everyone, daily, products) if as_of == times[-1] else some)
            )
            for days in WINDOWS:
                inside = day.is_between(as_of - days * DAY, as_of, "left")
                recency = (
                    pl.col("occurred_at", "ordered_at").max() - as_of
                ).dt.total_seconds() / -86_400
                part = (
                    totals.filter(inside)
                    .group_by("customer_id")
                    .agg(
                        pl.col(SUMS).sum().name.suffix(f"_{days}"), recency.name.suffix(f"_{days}")
                    )
                )
                snapshot = snapshot.join(
                    part.with_columns(**add_ratios(None, days, lambda _, name: pl.col(name))),
                    "customer_id",
                    "left",
                )
                if days > 7:
                    counts = (
                        seen.filter(inside)
                        .group_by("customer_id")
                        .agg(pl.col("product_id").n_unique().alias(f"products_{days}"))
                    )
                    snapshot = snapshot.join(counts, "customer_id", "left")
            snapshots.append(snapshot.drop("customer_id").collect())
        self.all = pl.concat(snapshots)
        return snapshots[-1]


def score_and_watch(x: np.ndarray) -> float:
    """Returns the seconds spent on fitting, which a daily run would not pay."""
    import lightgbm

    started = time.perf_counter()
    model = lightgbm.LGBMClassifier(verbose=-1).fit(
        x[:20_000], np.random.default_rng(0).random(len(x))[:20_000] < 0.1
    )
    edges = np.nanquantile(x[:20_000], np.arange(1, 10) / 10, axis=0)
    fitting = time.perf_counter() - started
    model.predict_proba(x)
    for column, cuts in zip(x.T, edges.T, strict=True):
        np.bincount(np.searchsorted(cuts, column))
    return fitting


if __name__ == "__main__":
    library, job, events_path, customers_path, *moments = sys.argv[1:]
    as_of_times = [datetime.fromisoformat(timestamp) for timestamp in moments]
    since = as_of_times[-1] - 84 * DAY if job == "recent" else datetime(1980, 1, 1)
    began = time.perf_counter()
    pipeline: Any = {"pandas": Pandas, "polars": Polars}[library](events_path, since)
    result = {"sessions_seconds": time.perf_counter() - began, "sessions": len(pipeline.sessions)}
    today = pipeline.compute_features(
        np.loadtxt(customers_path, str).tolist(), as_of_times[0 if job == "history" else -1 :]
    )
    result["features_seconds"] = time.perf_counter() - began
    result["totals"] = [
        float(today[f"{name}_28"].sum()) for name in ("visits", "purchase", "products", "abandoned")
    ]
    result["fitting_seconds"] = (
        score_and_watch(np.asarray(today.to_numpy(), np.float32)) if job != "history" else 0
    )
    print(json.dumps(result))
