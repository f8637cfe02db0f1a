"""Makes exported estimates independent of the order of floating-point summation."""

import math
from collections.abc import Iterable

import pyarrow as pa

from persuadable.records import to_table

SIGNIFICANT_DIGITS = 11


def _round_value(value: float | None) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def to_rounded_table[Record](records: Iterable[Record], record_type: type[Record]) -> pa.Table:
    """Rounds floats to SIGNIFICANT_DIGITS, and replaces NaN and infinity with null."""
    table = to_table(records, record_type)
    columns = [
        [_round_value(value) for value in column.to_pylist()]
        if pa.types.is_floating(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(columns, schema=table.schema)
