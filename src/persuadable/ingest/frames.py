"""Reads the columns of a DataFrame by the rules of an input file."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pandas.api import types

from persuadable.config.inputs import CustomersInput
from persuadable.ingest.columns import ColumnSpec
from persuadable.ingest.query import compile_query
from persuadable.ingest.tables import RawTable
from persuadable.warehouse.duckdb import DuckDBWarehouse


def _to_array(column: pd.Series) -> pa.Array:
    """Categories and mixed objects become text, which the casts then parse."""
    is_native = types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column)
    return pa.array(column if is_native else column.astype("str"), from_pandas=True)


def parse_frame(frame: pd.DataFrame, columns: list[ColumnSpec]) -> pa.Table:
    """The result of `compile_query`, in the row order of `frame`. Each `origin` is a name."""
    frame = frame.rename(columns=str)
    header = RawTable("", dict.fromkeys(frame.columns, ""))
    names = [header.require_column(str(column.origin), "the model") for column in columns]
    if duplicates := set(names) & set(frame.columns[frame.columns.duplicated()]):
        raise ValueError(f'X has several columns named "{min(duplicates)}". Drop all but one.')
    warehouse = DuckDBWarehouse.open_in_memory()
    warehouse.replace("frame", pa.table({name: _to_array(frame[name]) for name in names}))
    table = RawTable("frame", warehouse.get_column_types("from frame"), row_number="rowid")
    columns = [replace(column, origin=name) for column, name in zip(columns, names, strict=True)]
    query = compile_query(warehouse, table, CustomersInput(ref="frame"), columns, "UTC")
    return warehouse.read_arrow(query.sql).sort_by("input_row")
