"""Builds `uplift_campaign_returns`: what each campaign, and the whole programme, earned.

A period's figure is the sum of its sends' own estimates. A customer is in the same hash bucket in
every send, so the errors are clustered by customer.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from persuadable.config.campaigns import ALL_CAMPAIGNS
from persuadable.experiment.rounding import to_rounded_table
from persuadable.stats.estimates import BUCKETS, Effect

WHOLE_PERIOD = "all"
SEND_KEYS = ["campaign", "experiment_id", "month"]
MEASURES = ("converted", "revenue", "gross_profit")


@dataclass(frozen=True)
class CampaignReturn:
    """A row of `uplift_campaign_returns`. NaN is exported as null."""

    campaign: str
    period: str
    send_count: int
    contact_count: int
    spend: float
    incremental_conversions: float
    incremental_conversions_ci_low: float
    incremental_conversions_ci_high: float
    incremental_revenue: float
    incremental_revenue_ci_low: float
    incremental_revenue_ci_high: float
    incremental_profit: float
    incremental_profit_ci_low: float
    incremental_profit_ci_high: float
    revenue_per_dollar: float
    revenue_per_dollar_ci_low: float
    revenue_per_dollar_ci_high: float
    # The sends that the figures leave out, since they are open, invalid or without a control group.
    unmeasured_send_count: int


def _estimate_increment(sums: pd.DataFrame, treated_count: float) -> np.ndarray:
    """The increment on all the treated, followed by each bucket's contribution to its error."""
    result = np.zeros(1 + BUCKETS)
    for is_control, sign in ((False, 1), (True, -1)):
        side = sums[sums.is_control == is_control]
        y, d = (np.bincount(side.bucket.astype(int), side[name], BUCKETS) for name in "yd")
        if not d.sum():
            return np.full(1 + BUCKETS, np.nan)
        mean = y.sum() / d.sum()
        result += sign * treated_count * np.append(mean, (y - mean * d) / d.sum())
    return result


def _estimate_sends(sums: pd.DataFrame, counts: pd.Series) -> dict[tuple[str, ...], np.ndarray]:
    """By `SEND_KEYS`, a (measure, 1 + bucket) array. `counts` holds the treated by those keys."""
    return {
        key: np.array([_estimate_increment(rows[rows.measure == m], counts[key]) for m in MEASURES])
        for key, rows in sums.groupby(SEND_KEYS)
        if key in counts.index
    }


def _list_periods(month: str) -> list[str]:
    """`month` is like 2027-01, or empty for an experiment without times."""
    return [WHOLE_PERIOD, *([month, f"{month[:4]}-Q{(int(month[5:]) + 2) // 3}"] if month else [])]


def _build_return(
    key: tuple[str, str], estimates: list[np.ndarray], sends: pd.DataFrame, unmeasured_count: int
) -> CampaignReturn:
    total = np.sum(estimates, axis=0) if estimates else np.full((len(MEASURES), 2), np.nan)
    errors = np.sqrt((total[:, 1:] ** 2).sum(axis=1) * BUCKETS / (BUCKETS - 1))
    conversions, revenue, gross_profit = (
        np.array([value, *Effect(value, error, BUCKETS - 1).compute_interval()])
        for value, error in zip(total[:, 0], errors, strict=True)
    )
    spend, fixed_cost = (
        (sends.contact_count * sends[name]).sum(skipna=False)
        for name in ("mean_cost", "fixed_cost")
    )
    figures: list[Any] = [
        *key,
        sends.experiment_id.nunique(),
        int(sends.contact_count.sum()),
        spend,
        *conversions,
        *revenue,
        *gross_profit - fixed_cost,
        *revenue / (spend or np.nan),
        unmeasured_count,
    ]
    return CampaignReturn(*figures)


def _select_period(sends: pd.DataFrame, period: str) -> pd.DataFrame:
    return sends[np.array([period in _list_periods(month) for month in sends.month], bool)]


def _iter_campaign_returns(
    sends: pd.DataFrame, sums: pd.DataFrame, invalid_ids: Collection[str]
) -> Iterator[CampaignReturn]:
    is_usable = ~sends.is_open & ~sends.experiment_id.isin(invalid_ids)
    counts = sends[is_usable].groupby(SEND_KEYS).contact_count.sum()
    estimates = _estimate_sends(sums[~sums.is_open], counts)
    estimates = {key: each for key, each in estimates.items() if np.isfinite(each).any()}
    keys = sends[SEND_KEYS].itertuples(index=False, name=None)
    sends = sends.assign(is_measured=is_usable & np.array([key in estimates for key in keys], bool))
    for campaign, own in sends.groupby("campaign"):
        for period in sorted({period for month in own.month for period in _list_periods(month)}):
            rows = _select_period(own, period)
            measured = rows[rows.is_measured]
            own_keys = measured[SEND_KEYS].drop_duplicates().itertuples(index=False, name=None)
            unmeasured_count = rows.experiment_id.nunique() - measured.experiment_id.nunique()
            values = [estimates[key] for key in sorted(own_keys)]
            yield _build_return((campaign, period), values, measured, unmeasured_count)


def _iter_programme_returns(sends: pd.DataFrame, sums: pd.DataFrame) -> Iterator[CampaignReturn]:
    """The holdout measures every send of its period, whether or not that has a control group."""
    sums = sums.assign(campaign=ALL_CAMPAIGNS, experiment_id="")
    treated = sums[~sums.is_control & (sums.measure == MEASURES[0])]
    estimates = _estimate_sends(sums, treated.groupby(SEND_KEYS).d.sum())
    sends = sends[sends.sent_at.between(sums.started_at.min(), sums.ended_at.max(), "left")]
    # The holdout's gross profit is before coupons.
    sends = sends.assign(fixed_cost=sends.mean_cost + sends.harm_cost)
    for period in sorted({period for month in sums.month for period in _list_periods(month)}):
        values = [each for (*_, month), each in estimates.items() if period in _list_periods(month)]
        yield _build_return((ALL_CAMPAIGNS, period), values, _select_period(sends, period), 0)


def build_returns_table(
    sends: pa.Table, sums: pa.Table, holdout_sums: pa.Table, invalid_ids: Collection[str]
) -> pa.Table:
    """`sends` and `sums` are the grains of `int_uplift__send_aggregates`."""
    arms = sends.to_pandas()
    returns = list(_iter_campaign_returns(arms, sums.to_pandas(), invalid_ids)) if sends else []
    if holdout_sums:
        returns += _iter_programme_returns(arms, holdout_sums.to_pandas())
    return to_rounded_table(returns, CampaignReturn)
