"""What the library needs of a warehouse. SQL that is passed to one must suit both engines."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import duckdb
import pyarrow as pa

from persuadable.records import from_table, get_schema

if TYPE_CHECKING:
    from persuadable.warehouse.duckdb import DuckDBWarehouse

# What `dbt.ref` returns, or the text of a query.
type Query = Any
# Rows that are computed only as they are written or read.
type Stream = Any
type Transform = Callable[[pa.Table], pa.Table]
# The Spark warehouse raises it too.
WarehouseError = duckdb.Error

BATCH_ROW_COUNT = 50_000


class Warehouse(Protocol):
    """Table names are unqualified, and resolve in the warehouse's one schema."""

    dialect: str

    @property
    def local(self) -> DuckDBWarehouse:
        """The DuckDB that reads files, whose whole dialect may be used."""

    def use_schema(self, database: str, schema: str) -> Warehouse:
        """A warehouse on the same session, for another schema."""

    def get_storage_path(self) -> Path | None:
        """The file or directory that holds the tables, or None for an in-memory database."""

    def release_memory(self) -> None:
        """Frees this process's cache of tables, before work that needs the memory."""
        return

    def qualify(self, table: str) -> str:
        """The name of `table` for use in SQL."""

    def list_tables(self) -> set[str]:
        """The schema's tables, without its views."""

    def list_columns(self, query: Query) -> list[str]: ...

    def to_sql(self, query: Query) -> str: ...

    def select_parquet(self, path: Path) -> str:
        """A query of an exported table."""

    def build_sha256(self, expression: str) -> str: ...

    def read_arrow(self, query: Query | Stream, limit: int | None = None) -> pa.Table: ...

    def map_batches(self, query: Query, function: Transform, schema: pa.Schema) -> Stream:
        """Streams `function` over customers' rows, so memory does not grow with their number."""

    def map_parts(self, query: str, function: Transform, schema: pa.Schema) -> Stream:
        """Calls `function` once for each value of the column `part`, with all of its rows."""

    def export_relation(self, relation: str, table: str) -> list[Path]:
        """Copies `relation` to Parquet files under the name `table`, if `local` cannot read it."""

    def ingest(
        self, table: str, query: str, split_query: Callable[[], Sequence[str]], must_copy: bool
    ) -> bool:
        """Makes `table` a view or a copy of `query`, in `local`'s SQL. Returns True for a copy."""

    def create_schema(self) -> None: ...

    def create(self, table: str, schema: pa.Schema) -> None:
        """Does nothing if `table` exists."""

    def replace(self, table: str, rows: pa.Table | str) -> None: ...

    def append(self, table: str, rows: pa.Table | str) -> None:
        """All of the rows or none, matched to the table's columns by name."""

    def delete(self, table: str, condition: str) -> None: ...

    def drop(self, table: str) -> None:
        """Drops a table or a view, if it exists."""

    def write_parquet(self, query: Query, draft: Path, path: Path) -> None:
        """Writes the `draft` that is to replace `path`."""

    def compute_checksum(self, query: Query) -> str | None:
        """Changes with the columns or the rows, in any order. None if it would not pay."""

    def read_sample(self, query: Query, condition: str) -> tuple[pa.Table, str | None]:
        """The few rows that meet `condition`, and the checksum of all rows, from one scan."""
        return self.read_arrow(self.filter(query, condition)), None

    def has_rows(self, query: Query) -> bool:
        return self.read_arrow(query, limit=1).num_rows > 0

    def read_records[Record](self, query: Query, record_type: type[Record]) -> list[Record]:
        """Reads only the columns that are fields of `record_type`."""
        return from_table(self.read_columns(query, get_schema(record_type).names), record_type)

    def read_record[Record](self, query: Query, record_type: type[Record]) -> Record:
        (record,) = self.read_records(query, record_type)
        return record

    def read_columns(self, query: Query, names: list[str]) -> pa.Table: ...

    def read_value(self, query: Query, column: str) -> Any:
        """The value of `column` in the only row."""
        (value,) = self.read_columns(query, [column])[0].to_pylist()
        return value

    def filter(self, query: Query, condition: str) -> str:
        return f"select * from ({self.to_sql(query)}) where {condition}"
