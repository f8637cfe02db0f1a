"""Converts between Arrow tables and records, which are frozen dataclasses.

A record's annotations give its table's columns. A field is a `str`, `int`, `float`, `bool`,
`datetime` or `date`, a record, or a list of one of these, and may be optional.
"""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any, Union, get_args, get_origin, get_type_hints

import pyarrow as pa

TIMESTAMP = pa.timestamp("us")
_SCALAR_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    datetime: TIMESTAMP,
    date: pa.date32(),
}


def _strip_optional(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Union else annotation


@functools.cache
def _get_field_types(record_type: Any) -> dict[str, Any]:
    hints = get_type_hints(record_type)
    return {f.name: _strip_optional(hints[f.name]) for f in dataclasses.fields(record_type)}


def _to_arrow_type(annotation: Any) -> pa.DataType:
    if get_origin(annotation) is list:
        return pa.list_(_to_arrow_type(_strip_optional(get_args(annotation)[0])))
    if dataclasses.is_dataclass(annotation):
        return pa.struct(get_schema(annotation))
    return _SCALAR_TYPES[annotation]


def get_schema(record_type: Any) -> pa.Schema:
    return pa.schema({name: _to_arrow_type(t) for name, t in _get_field_types(record_type).items()})


def to_table[Record](records: Iterable[Record], record_type: type[Record]) -> pa.Table:
    rows = [dataclasses.asdict(record) for record in records]  # type: ignore[call-overload]
    return pa.Table.from_pylist(rows, get_schema(record_type))


def parse_record[Record](value: Any, annotation: type[Record]) -> Record:
    """From an Arrow row or parsed JSON. Extra keys are ignored, and missing ones take defaults."""
    if value is not None and get_origin(annotation) is list:
        if (item_type := _strip_optional(get_args(annotation)[0])) in _SCALAR_TYPES:
            return value
        return [parse_record(item, item_type) for item in value]  # type: ignore[return-value]
    if value is not None and dataclasses.is_dataclass(annotation):
        field_types = _get_field_types(annotation).items()
        return annotation(**{n: parse_record(value[n], t) for n, t in field_types if n in value})
    return value


def from_table[Record](table: pa.Table, record_type: type[Record]) -> list[Record]:
    """`table` must hold a column for each field."""
    rows = table.select(get_schema(record_type).names).to_pylist()
    return [parse_record(row, record_type) for row in rows]


def group_by[Record](
    records: Iterable[Record], key: Callable[[Record], str]
) -> dict[str, list[Record]]:
    """The groups in the order of their keys."""
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(sorted(groups.items()))
