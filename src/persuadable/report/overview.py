"""The first screen of the report, which the console repeats: money, and what to do next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from persuadable.config.campaigns import ALL_CAMPAIGNS
from persuadable.report.actions import iter_actions
from persuadable.report.data import (
    CampaignData,
    ReleaseSummary,
    Row,
    TableReader,
    list_campaign_data,
    read_returns,
    read_rows,
)
from persuadable.report.findings import describe_finding
from persuadable.report.formatting import Currency

AMOUNTS = ("spend", "incremental_revenue", "incremental_profit")


@dataclass(frozen=True)
class MoneyRow:
    name: str
    spend: str
    revenue: str
    profit: str
    profit_interval: str
    # "gain" or "loss" if the interval excludes zero, and otherwise empty.
    result: str
    finding: str
    next_list: str


@dataclass(frozen=True)
class Overview:
    # The campaigns, and then their total if there are several or there is a holdout.
    rows: list[MoneyRow]
    actions: list[str]
    # What those were made from. `alerts` holds the checks that warn or fail.
    campaigns: list[CampaignData]
    alerts: list[Row]


def _build_row(
    name: str, returns: Row | None, currency: Currency, finding: str, next_list: str
) -> MoneyRow:
    returns = returns or {}
    spend, revenue, profit = (currency.format_amount(returns.get(key)) for key in AMOUNTS)
    low, high = (returns.get(f"incremental_profit_ci_{end}") for end in ("low", "high"))
    result = "gain" if (low or 0) > 0 else "loss" if (high or 0) < 0 else ""
    interval = "" if low is None else currency.format_range(low, high)
    return MoneyRow(name, spend, revenue, profit, interval, result, finding, next_list)


def _describe_next_list(summary: ReleaseSummary, currency: Currency) -> str:
    if not summary.has_list:
        return "Measured only"
    if not summary.is_released:
        return "Held back"
    if summary.first_treated_count:
        return f"A first test, to {summary.first_treated_count:,} customers"
    if summary.contact_count:
        profit = currency.format_amount(summary.promised_profit)
        return f"{summary.contact_count:,} customers, expected to earn {profit}"
    if summary.uplift_version is None:
        return "None: there is no model"
    return "None: " + ("no list is shown to pay" if summary.has_economics else "costs are not set")


def _sum_returns(rows: list[Row]) -> Row:
    """The campaigns are randomised independently, so their variances add."""
    total = {
        key: None if None in (values := [row[key] for row in rows]) else sum(values)
        for key in AMOUNTS
    }
    if (profit := total["incremental_profit"]) is None:
        return total
    margin = math.hypot(*(r["incremental_profit_ci_high"] - r["incremental_profit"] for r in rows))
    return total | {
        "incremental_profit_ci_low": profit - margin,
        "incremental_profit_ci_high": profit + margin,
    }


def _describe_holdout(returns: Row | None, currency: Currency) -> str:
    if not returns or returns["incremental_profit"] is None:
        return ""
    low, high = returns["incremental_profit_ci_low"], returns["incremental_profit_ci_high"]
    interval = currency.format_range(low, high)
    if low <= 0 <= high:
        return f"The global holdout cannot yet confirm a profit or a loss ({interval})."
    profit = currency.format_amount(returns["incremental_profit"])
    return f"Against the global holdout, the programme's profit is {profit} ({interval})."


def _build_total(
    reader: TableReader, campaigns: Sequence[CampaignData], currency: Currency
) -> list[MoneyRow]:
    holdout = _describe_holdout(read_returns(reader.select_campaign(ALL_CAMPAIGNS)), currency)
    measured = [each.returns for each in campaigns if each.returns and each.returns["send_count"]]
    if len(measured) < 2 and not holdout:
        return []
    name = "All campaigns" if len(measured) == len(campaigns) else "All measured campaigns"
    return [_build_row(name, _sum_returns(measured) if measured else None, currency, holdout, "")]


def build_overview(reader: TableReader, summaries: Sequence[ReleaseSummary]) -> Overview:
    campaigns, currency = list_campaign_data(reader, summaries), Currency(summaries[0].currency)
    rows = [
        _build_row(
            each.name,
            each.returns if each.returns and each.returns["send_count"] else None,
            currency,
            describe_finding(each.verdicts, each.returns),
            _describe_next_list(each.summary, currency),
        )
        for each in campaigns
    ]
    alerts = read_rows(reader, "uplift_checks", "where status in ('warn', 'fail')")
    total = _build_total(reader, campaigns, currency)
    return Overview(rows + total, list(iter_actions(campaigns, alerts)), campaigns, alerts)
