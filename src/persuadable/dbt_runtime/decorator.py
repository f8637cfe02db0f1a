"""The decorator of every Python model."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from persuadable.dbt_runtime.console import forward_logs
from persuadable.errors import PersuadableError
from persuadable.hashing import compute_fingerprint, fingerprint_library
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import Query, Warehouse

ERROR_COLUMN = "uplift_error"

forward_logs()


def dbt_model(function: Callable[[Any, Warehouse], Any]) -> Callable[[Any, Any], Any]:
    """Passes a Python model a `Warehouse` instead of the session.

    dbt prints a traceback for any exception. So a `PersuadableError` is returned as a table, and
    the Spark adapter or the `uplift_raise_model_error` hook stops the build with the message alone.
    """

    @functools.wraps(function)
    def model(dbt: Any, session: Any) -> Any:
        # The Spark adapter passes a warehouse itself.
        is_duckdb = not hasattr(session, "read_records")
        warehouse = (
            DuckDBWarehouse(session, dbt.this.database, dbt.this.schema) if is_duckdb else session
        )
        if is_duckdb:
            session.execute(f"reset variable {ERROR_COLUMN}").fetchall()
        try:
            return function(dbt, warehouse)
        except PersuadableError as error:
            if is_duckdb:
                session.execute(f"set variable {ERROR_COLUMN} = ?", [str(error)]).fetchall()
            return pa.table({ERROR_COLUMN: [str(error)]})

    return model


@dataclass(frozen=True)
class KeyedResult:
    key: str
    # None if the table already holds the result for `key`.
    rows: Any


def compute_if_changed(
    dbt: Any, warehouse: Warehouse, compute: Callable[[], Any], *queries: Query, values: str
) -> Any:
    """Keeps the model's table if it was computed from the same `queries` and `values`.

    Together they must hold everything that `compute` reads. The table's comment stores their key.
    """
    # Only DuckDB's `uplift_table` takes a `KeyedResult`, and a host can set another.
    if not hasattr(dbt, "accepts_keyed_result"):
        return compute()
    checksums = list(map(warehouse.compute_checksum, queries))
    key = compute_fingerprint(str(checksums), values, fingerprint_library())
    is_unchanged = warehouse.local.read_comment(dbt.this.identifier) == key
    return KeyedResult(key, None if is_unchanged else compute())


def write_result(connection: Any, relation: str, rows: Any) -> None:
    """Replaces `relation` on DuckDB with what a model returned, unless that is an error."""
    if isinstance(rows, KeyedResult):
        if rows.rows is not None:
            write_result(connection, relation, rows.rows)
            connection.execute(f"comment on table {relation} is '{rows.key}'").fetchall()
    elif not (isinstance(rows, pa.Table) and rows.column_names == [ERROR_COLUMN]):
        connection.register("uplift_result", rows)
        connection.execute(f"create or replace table {relation} as from uplift_result").fetchall()
        connection.unregister("uplift_result")
