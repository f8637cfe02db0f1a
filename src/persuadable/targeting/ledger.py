"""Each sent list's predicted increment, beside the increment measured against its holdback."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from persuadable.experiment.rounding import to_rounded_table
from persuadable.records import group_by
from persuadable.stats.estimates import Effect
from persuadable.stats.sums import Sums


@dataclass(frozen=True)
class SentArm:
    """The contacts of one release in one arm."""

    experiment_id: str
    sent_at: datetime
    is_open: bool
    # "converted" or "revenue".
    outcome: str
    promised_outcome: float | None
    promised_profit: float | None
    contact_count: int
    # Both are per contact. `fixed_cost` is that of the contact and its expected harms. `mean_cost`
    # is that of the contact and its coupons, and is None if those are unknown.
    fixed_cost: float
    mean_cost: float | None


@dataclass(frozen=True)
class MeasureSums:
    """The weighted sums of a release's contacts, or of their control group, in one bucket."""

    experiment_id: str
    # "converted", "revenue", or "gross_profit", which is net of coupons.
    measure: str
    is_control: bool
    unit_count: float
    y: float
    d: float
    yy: float
    yd: float
    dd: float


@dataclass(frozen=True)
class LedgerEntry:
    """A row of `uplift_ledger`. NaN is exported as null."""

    release_id: str
    sent_at: datetime
    # "open" or "closed".
    status: str
    contacts: int
    cost: float
    promised_conversions: float | None
    promised_profit: float | None
    delivered_conversions: float
    delivered_conversions_ci_low: float
    delivered_conversions_ci_high: float
    delivered_profit: float
    delivered_profit_ci_low: float
    delivered_profit_ci_high: float
    revenue_per_dollar: float
    revenue_per_dollar_ci_low: float
    revenue_per_dollar_ci_high: float


def _estimate_effect(sums: list[MeasureSums], measure: str) -> np.ndarray:
    """The effect on `measure` per contact, and the bounds of its 95% interval."""
    sides = []
    for is_control in (False, True):
        if not (rows := [s for s in sums if (s.measure, s.is_control) == (measure, is_control)]):
            return np.full(3, np.nan)
        names = ("unit_count", "y", "d", "yy", "yd", "dd")
        sides.append(Sums(**{name: math.fsum(getattr(r, name) for r in rows) for name in names}))
    effect = Effect.from_sums(sides[0], sides[1])
    return np.array([effect.value, *effect.compute_interval()])


def _build_entry(arms: list[SentArm], sums: list[MeasureSums]) -> LedgerEntry:
    release, counts = arms[0], np.array([arm.contact_count for arm in arms])
    contact_count, cost = int(counts.sum()), counts @ np.array([a.mean_cost for a in arms], float)
    fixed_cost = counts @ np.array([arm.fixed_cost for arm in arms])
    return LedgerEntry(
        release.experiment_id,
        release.sent_at,
        "open" if release.is_open else "closed",
        contact_count,
        cost,
        release.promised_outcome if release.outcome == "converted" else None,
        release.promised_profit,
        *contact_count * _estimate_effect(sums, "converted"),
        *contact_count * _estimate_effect(sums, "gross_profit") - fixed_cost,
        *contact_count * _estimate_effect(sums, "revenue") / (cost or np.nan),
    )


def build_ledger_table(arms: Sequence[SentArm], sums: Sequence[MeasureSums]) -> pa.Table:
    """One row per release, in order of `sent_at`."""
    sums_by_release = group_by(sums, lambda each: each.experiment_id)
    entries = [
        _build_entry(release_arms, sums_by_release.get(release_id, []))
        for release_id, release_arms in group_by(arms, lambda arm: arm.experiment_id).items()
    ]
    return to_rounded_table(sorted(entries, key=lambda entry: entry.sent_at), LedgerEntry)
