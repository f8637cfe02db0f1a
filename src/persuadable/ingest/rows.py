"""Decides which rows of a delimited file or a workbook are data, whichever parser read them."""

import re
from dataclasses import dataclass

from persuadable.ingest.casts import build_trim
from persuadable.sql import quote_identifier, quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse

ERROR_COLUMN = "uplift_row_error"
TOTALS_LABEL = re.compile(r"((grand |sub)?totals?|sum(me)?|gesamt)\b\W*(\(.*\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Partition:
    """Consecutive rows, which any process with access to their source can select."""

    sql: str
    row_count: int


@dataclass(frozen=True)
class _RowCounts:
    data_count: int
    skipped_count: int
    damaged_count: int
    # The first value of the last data row.
    last_label: str | None


def select_data_rows(warehouse: DuckDBWarehouse, source: str, names: list[str]) -> Partition:
    """Skips empty rows, repeats of the header and a last row of totals, and flags a NUL byte.

    `source` has the text columns `names`, and ERROR_COLUMN. Only the rules that apply to some row
    enter the result's SQL, so a clean file pays for them once.
    """
    cells = [build_trim(quote_identifier(name)) for name in names]
    values = ", ".join(f"nullif({cell}, '')" for cell in cells)
    label = f"coalesce({values})"
    is_header = " and ".join(
        f"lower({cell}) = lower({quote_literal(name)})"
        for cell, name in zip(cells, names, strict=True)
        if not name.startswith("(column ")
    )
    is_skipped = f"coalesce({ERROR_COLUMN} is null and ({label} is null or {is_header}), false)"
    # It reads every column, so the scan also validates the whole file.
    is_damaged = " or ".join(f"contains({quote_identifier(name)}, chr(0))" for name in names)
    counts = warehouse.read_record(
        "select count(*) filter (not is_skipped) as data_count, "
        "count(*) filter (is_skipped) as skipped_count, "
        "count(*) filter (is_damaged) as damaged_count, "
        "last(label) filter (not is_skipped) as last_label "
        f"from (select {is_skipped} as is_skipped, {is_damaged} as is_damaged, {label} as label "
        f"from {source})",
        _RowCounts,
    )
    has_totals = len(names) > 1 and bool(TOTALS_LABEL.fullmatch(counts.last_label or ""))
    row_count, sql = counts.data_count - has_totals, "select *"
    if counts.damaged_count:
        error = f"case when {is_damaged} then 'the row holds a NUL byte' else {ERROR_COLUMN} end"
        sql += f" replace ({error} as {ERROR_COLUMN})"
    sql += f" from {source}" + (f" where not {is_skipped}" if counts.skipped_count else "")
    return Partition(f"({sql} limit {row_count})" if has_totals else f"({sql})", row_count)
