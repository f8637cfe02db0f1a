"""Renders report.html."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from persuadable.report.data import (
    CampaignData,
    ReleaseSummary,
    TableReader,
    read_rows,
)
from persuadable.report.formatting import Currency, format_interval, format_number
from persuadable.report.overview import build_overview
from persuadable.report.sections.base import Section
from persuadable.report.sections.monitoring import build_monitoring_section
from persuadable.report.sections.profit import (
    build_ledger_section,
    build_list_section,
    build_returns_section,
)
from persuadable.report.sections.readout import build_readout_section
from persuadable.report.sections.uplift import build_uplift_section

MAX_CHECKS = 150


@dataclass(frozen=True)
class CampaignSections:
    name: str
    has_list: bool
    is_rate: bool
    returns: Section
    readout: Section
    uplift: Section
    next_list: Section
    ledger: Section


def _build_sections(reader: TableReader, campaign: CampaignData) -> CampaignSections:
    summary = campaign.summary
    reader, is_rate = reader.select_campaign(summary.campaign), summary.outcome == "converted"
    return CampaignSections(
        name=campaign.name,
        has_list=summary.has_list,
        is_rate=is_rate,
        returns=build_returns_section(reader),
        readout=build_readout_section(reader, summary),
        uplift=build_uplift_section(reader, is_rate),
        next_list=build_list_section(reader, summary),
        ledger=build_ledger_section(reader),
    )


def render_report(reader: TableReader, summaries: Sequence[ReleaseSummary]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("persuadable", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    checks, overview = read_rows(reader, "uplift_checks"), build_overview(reader, summaries)
    return environment.get_template("report.html").render(
        summary=summaries[0],
        overview=overview,
        is_blocked=any(check["status"] == "fail" for check in checks),
        campaigns=[_build_sections(reader, each) for each in overview.campaigns],
        monitoring=build_monitoring_section(reader),
        checks=checks[:MAX_CHECKS],
        check_count=len(checks),
        currency=Currency(summaries[0].currency),
        format_number=format_number,
        format_interval=format_interval,
    )
