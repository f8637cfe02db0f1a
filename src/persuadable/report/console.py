"""The lines with which a build ends."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from persuadable.logs import log_last
from persuadable.report.data import ReleaseSummary, Row, TableReader
from persuadable.report.formatting import MISSING
from persuadable.report.overview import MoneyRow, build_overview


def _iter_diagnostics(alerts: list[Row], summaries: Sequence[ReleaseSummary]) -> Iterator[str]:
    for (status, name), group in groupby(alerts, itemgetter("status", "check_name")):
        first, *others = group
        suffix = f" ({len(others)} more in uplift_checks)" if others else ""
        yield f"{status.upper()} {name}: {first['message']}{suffix}"
    for summary in summaries:
        if summary.has_list and summary.no_list_reason and not summary.first_treated_count:
            yield f"NOTE {summary.campaign}: {summary.no_list_reason}"


def _format_row(row: MoneyRow) -> str:
    figures = {
        "spend": row.spend,
        "incremental revenue": row.revenue,
        "profit": row.profit + (row.profit_interval and f" ({row.profit_interval})"),
    }
    amounts = ", ".join(f"{name} {text}" for name, text in figures.items() if text != MISSING)
    next_list = row.next_list and f"Next list: {row.next_list[0].lower()}{row.next_list[1:]}."
    lines = [amounts, f"{row.finding} {next_list}".strip()]
    return f"{row.name}: " + "\n  ".join(filter(None, lines))


def log_summary(
    reader: TableReader, summaries: Sequence[ReleaseSummary], report_path: Path
) -> None:
    overview = build_overview(reader, summaries)
    paragraphs = [
        list(_iter_diagnostics(overview.alerts, summaries)),
        list(map(_format_row, overview.rows)),
        [*(f"- {action}" for action in overview.actions), f"Report: {report_path}"],
    ]
    log_last("\n" + "\n\n".join("\n".join(lines) for lines in paragraphs if lines))
