"""The report's two sources: the exported tables, and a summary of the release."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

import pyarrow as pa

from persuadable.config.campaigns import DEFAULT_CAMPAIGN, UNASSIGNED
from persuadable.experiment.returns import WHOLE_PERIOD
from persuadable.sql import quote_literal

# A row of a table or a chart. It does not leave this package.
type Row = dict[str, Any]


class TableReader(Protocol):
    def read(self, table_name: str, clauses: str) -> pa.Table:
        """Runs `select * from <table_name> <clauses>` in DuckDB's SQL, on an exported table.

        Without an `order by` in `clauses`, the rows keep their exported order.
        """

    def select_campaign(self, campaign: str) -> TableReader:
        """A reader of just that campaign's rows."""


@dataclass(frozen=True)
class ReleaseSummary:
    """A candidate release."""

    # A campaign's name, or "propensity".
    campaign: str
    is_released: bool
    has_list: bool
    has_economics: bool
    # Whether it has a model, a list or an experiment.
    has_content: bool
    dataset: str
    currency: str | None
    as_of: datetime | None
    release_id: str
    uplift_version: str | None
    # "converted" or "revenue", for a campaign.
    outcome: str | None
    contact_count: int
    explored_count: int
    held_back_count: int
    cost: float | None
    promised_profit: float | None
    # The release that stays published if this one is blocked.
    live_release_id: str | None
    headline_experiment_id: str | None
    no_readout_reason: str | None
    no_list_reason: str | None
    # The design of the first experiment. All five are None without one.
    first_treated_count: int | None
    first_control_count: int | None
    first_needed_count: int | None
    first_baseline: float | None
    first_effect: float | None


@dataclass(frozen=True)
class CampaignData:
    summary: ReleaseSummary
    # The latest experiment's results for its primary metric.
    verdicts: list[Row]
    # The returns over all time.
    returns: Row | None

    @property
    def name(self) -> str:
        """For readers. The one campaign of a project that names none goes by its treated arms."""
        if (name := self.summary.campaign) == UNASSIGNED:
            return "Other tests"
        if name != DEFAULT_CAMPAIGN:
            return name.replace("_", " ").capitalize()
        arms = [row["arm"] for row in self.verdicts]
        has_names = 0 < len(arms) <= 2 and all(len(arm) > 2 for arm in arms)
        name = " and ".join(arms) if has_names else "Your campaign"
        return name[0].upper() + name[1:]

    @property
    def has_new_list(self) -> bool:
        summary = self.summary
        return summary.is_released and bool(summary.contact_count or summary.first_treated_count)


def read_rows(reader: TableReader, table_name: str, clauses: str = "") -> list[Row]:
    return reader.read(table_name, clauses).to_pylist()


def read_returns(reader: TableReader) -> Row | None:
    rows = read_rows(reader, "uplift_campaign_returns", f"where period = '{WHOLE_PERIOD}'")
    return rows[0] if rows else None


def _read_campaign(reader: TableReader, summary: ReleaseSummary) -> CampaignData:
    own, experiment = reader.select_campaign(summary.campaign), summary.headline_experiment_id
    clauses = f"where is_primary and experiment_id = {quote_literal(experiment)} order by arm"
    verdicts = read_rows(own, "uplift_experiment_results", clauses)
    return CampaignData(summary, verdicts, read_returns(own))


def list_campaign_data(
    reader: TableReader, summaries: Sequence[ReleaseSummary]
) -> list[CampaignData]:
    return [_read_campaign(reader, each) for each in summaries if each.outcome and each.has_content]
