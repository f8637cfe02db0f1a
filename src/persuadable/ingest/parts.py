"""Divides an event log into parts, so that a build can skip the parts that have not changed."""

import itertools
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from persuadable.ingest import casts
from persuadable.ingest.columns import is_referenced
from persuadable.ingest.tables import RawTable, build_union_scan
from persuadable.sql import quote_identifier, quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse

MICROSECONDS_PER_DAY = 86_400_000_000


def enable_row_skipping(table: RawTable, paths: list[Path]) -> RawTable:
    """Lets a filter skip files and row groups of local Parquet `paths`, or else of a table."""
    if {"rowid", "file_row_number"} & {name.lower() for name in table.names}:
        return table
    if not paths:
        return replace(table, row_number="rowid + 1")
    row_counts = (pq.read_metadata(path).num_rows for path in paths)
    offsets = list(itertools.accumulate(row_counts, initial=0))
    file_index = f"list_position([{', '.join(map(quote_literal, paths))}], uplift_path)"
    return replace(
        table,
        sql=build_union_scan(paths, ", filename = 'uplift_path'"),
        row_number=f"{offsets}[{file_index}] + file_row_number + 1",
        part="uplift_path",
    )


def partition_by_day(
    warehouse: DuckDBWarehouse, table: RawTable, time_column: str, query: str
) -> tuple[RawTable, dict[str, str]]:
    """Makes each day of `time_column` a part, and returns the parts' versions.

    A version is a checksum of the raw columns that `query` names, which costs far less than
    parsing them. The part is an integer, because a filter on text would not skip row groups.
    """
    time = casts.build_timestamp_cast(
        quote_identifier(time_column), table.types[time_column], "day_first", "UTC"
    )
    day = f"epoch_us({time}) // {MICROSECONDS_PER_DAY}"
    columns = [c for c in map(quote_identifier, table.names) if is_referenced(c[1:-1], query)]
    rows = warehouse.read_arrow(
        f"select {day} as uplift_part, sum(hash(hash({', '.join(columns)})))::varchar "
        f"from {table.sql} group by 1 order by 1"
    )
    parts, checksums = rows.drop_null().to_pydict().values()
    return replace(table, part=day), dict(zip(map(str, parts), checksums, strict=True))
