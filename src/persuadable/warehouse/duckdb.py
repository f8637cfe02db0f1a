"""The warehouse on embedded DuckDB."""

import glob
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.hashing import compute_fingerprint
from persuadable.sql import quote_identifier, quote_literal
from persuadable.threads import limit_blas_threads
from persuadable.warehouse.protocol import BATCH_ROW_COUNT, Query, Stream, Transform, Warehouse

BATCH_CELL_COUNT = 100 * BATCH_ROW_COUNT
IDLE_MEMORY_LIMIT = "512MB"
CHECKSUM = "count(*), sum(hash(hash(*columns(*))))"


def build_parquet_scan(path: Path) -> str:
    files = glob.escape(str(path)) + ("/*.parquet" if path.is_dir() else "")
    return f"read_parquet({quote_literal(files)}, hive_partitioning = false)"


def write_database(path: Path, tables: dict[str, Path]) -> None:
    """In DuckDB 1.0's format, which the drivers of most BI tools still need."""
    Path(f"{path}.wal").unlink(missing_ok=True)
    config: Any = {"storage_compatibility_version": "v1.0.0", "memory_limit": "256MB"}
    with duckdb.connect(config=config | {"temp_directory": f"{path}.tmp"}) as connection:
        connection.execute(f"attach {quote_literal(path)} as serving (storage_version 'v1.0.0')")
        for name, source in tables.items():
            table, scan = quote_identifier(name), build_parquet_scan(source)
            connection.execute(f"create table serving.{table} as from {scan}")
        connection.execute("detach serving")


def _fingerprint_totals(relation: Any, totals: pa.Table) -> str:
    """The first two columns of `totals` are those of `CHECKSUM`."""
    return compute_fingerprint(str([totals[0][0], totals[1][0], relation.columns, relation.types]))


def _map_in_parallel(function: Transform, tables: Iterator[pa.Table], schema: pa.Schema) -> Stream:
    def transform(table: pa.Table) -> pa.Table:
        # Not around the generator, which a failed query leaves suspended.
        with limit_blas_threads():
            return function(table)

    def generate_batches() -> Iterator[pa.RecordBatch]:
        # NumPy and LightGBM release the GIL. `buffersize` limits pending tables to one per core.
        core_count = os.process_cpu_count()
        with ThreadPoolExecutor(core_count) as pool:
            for result in pool.map(transform, tables, buffersize=core_count):
                yield from result.to_batches()

    return pa.RecordBatchReader.from_batches(schema, generate_batches())


class DuckDBWarehouse(Warehouse):
    dialect = "duckdb"

    def __init__(self, session: Any, database: str, schema: str) -> None:
        self._session = session
        self._database = database
        self._schema = schema

    @classmethod
    def open_in_memory(cls, **config: Any) -> Self:
        session = duckdb.connect(config=config)
        session.execute("set global TimeZone = 'UTC'")
        return cls(session, "memory", "main")

    @property
    def local(self) -> DuckDBWarehouse:
        return self

    def use_schema(self, database: str, schema: str) -> Warehouse:
        return DuckDBWarehouse(self._session, database, schema)

    def get_storage_path(self) -> Path | None:
        query = f"from duckdb_databases() where database_name = {quote_literal(self._database)}"
        path = self.read_arrow(query)["path"][0].as_py()
        return Path(path).resolve() if path else None

    def release_memory(self) -> None:
        limit = self.read_value("select current_setting('memory_limit') as value", "value")
        # A lower limit evicts cached blocks. It is refused if more than that is in use.
        with suppress(duckdb.OutOfMemoryException):
            self._execute(f"set memory_limit = '{IDLE_MEMORY_LIMIT}'")
        self._execute(f"set memory_limit = '{limit}'")

    def qualify(self, table: str) -> str:
        return ".".join(map(quote_identifier, (self._database, self._schema, table)))

    def list_tables(self) -> set[str]:
        tables = self.read_arrow(
            "select table_name from duckdb_tables() "
            f"where lower(database_name) = lower({quote_literal(self._database)}) "
            f"and lower(schema_name) = lower({quote_literal(self._schema)})"
        )
        return set(tables["table_name"].to_pylist())

    def is_own_table(self, relation: str) -> bool:
        """False for a view, and for a table in an attached database."""
        name = "concat_ws('.', database_name, schema_name, table_name)"
        return self.has_rows(
            f"from duckdb_tables() where database_name = {quote_literal(self._database)} "
            f"and lower({name}) = lower({quote_literal(relation.replace('"', ''))})"
        )

    def list_columns(self, query: Query) -> list[str]:
        return self._to_relation(query).columns

    def get_column_types(self, query: Query) -> dict[str, str]:
        relation = self._to_relation(query)
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def to_sql(self, query: Query) -> str:
        return query if isinstance(query, str) else query.sql_query()

    def select_parquet(self, path: Path) -> str:
        return f"select * from {build_parquet_scan(path)}"

    def build_sha256(self, expression: str) -> str:
        return f"sha256({expression})"

    def _to_relation(self, query: Query) -> Any:
        return self._session.sql(query) if isinstance(query, str) else query

    def read_arrow(self, query: Query | Stream, limit: int | None = None) -> pa.Table:
        if isinstance(query, pa.RecordBatchReader):
            return query.read_all()
        relation = self._to_relation(query)
        return (relation if limit is None else relation.limit(limit)).to_arrow_table()

    def read_columns(self, query: Query, names: list[str]) -> pa.Table:
        return self.read_arrow(
            self._to_relation(query).select(", ".join(map(quote_identifier, names)))
        )

    def read_batches(self, query: Query) -> pa.RecordBatchReader:
        relation = self._to_relation(query)
        row_count = min(BATCH_ROW_COUNT, BATCH_CELL_COUNT // len(relation.columns))
        return relation.to_arrow_reader(row_count)

    def map_batches(self, query: Query, function: Transform, schema: pa.Schema) -> Stream:
        return _map_in_parallel(function, map(pa.table, self.read_batches(query)), schema)

    def map_parts(self, query: str, function: Transform, schema: pa.Schema) -> Stream:
        slices = (
            batch.slice(start, size)
            for batch in self.read_batches(f"{query} order by part")
            for start, size in zip(
                *np.unique(batch["part"], return_index=True, return_counts=True)[1:], strict=True
            )
        )
        parts = itertools.groupby(slices, lambda batch: batch["part"][0].as_py())
        return _map_in_parallel(function, (pa.Table.from_batches(b) for _, b in parts), schema)

    def compute_checksum(self, query: Query) -> str:
        relation = self._to_relation(query)
        return _fingerprint_totals(relation, self.read_arrow(relation.aggregate(CHECKSUM)))

    def read_sample(self, query: Query, condition: str) -> tuple[pa.Table, str]:
        sample = f"list(struct_pack(*columns(*))) filter (where {condition})"
        relation = self._to_relation(query)
        result = self.read_arrow(relation.aggregate(f"{CHECKSUM}, {sample}"))
        rows = pa.Table.from_struct_array(pc.list_flatten(result[2]))
        return rows, _fingerprint_totals(relation, result)

    def read_comment(self, table: str) -> str | None:
        """None if `table` does not exist, or has been replaced since it got one."""
        comments = self._session.execute(
            "select comment from duckdb_tables() "
            "where database_name = ? and schema_name = ? and table_name = ?",
            [self._database, self._schema, table],
        ).fetchall()
        return comments[0][0] if comments else None

    def export_relation(self, relation: str, table: str) -> list[Path]:
        return []

    def ingest(
        self, table: str, query: str, split_query: Callable[[], Sequence[str]], must_copy: bool
    ) -> bool:
        self.drop(table)
        self._execute(f"create {'table' if must_copy else 'view'} {self.qualify(table)} as {query}")
        return must_copy

    def create_schema(self) -> None:
        schema = ".".join(map(quote_identifier, (self._database, self._schema)))
        self._execute(f"create schema if not exists {schema}")

    def create(self, table: str, schema: pa.Schema) -> None:
        self._write(f"create table if not exists {self.qualify(table)} as", schema.empty_table())

    def replace(self, table: str, rows: pa.Table | str) -> None:
        self._write(f"create or replace table {self.qualify(table)} as", rows)

    def append(self, table: str, rows: pa.Table | str) -> None:
        self._write(f"insert into {self.qualify(table)} by name", rows)

    def delete(self, table: str, condition: str) -> None:
        self._execute(f"delete from {self.qualify(table)} where {condition}")

    def drop(self, table: str) -> None:
        kind = "table" if table in self.list_tables() else "view"
        self._execute(f"drop {kind} if exists {self.qualify(table)}")

    def _execute(self, statement: str) -> None:
        self._session.execute(statement).fetchall()

    def _write(self, statement: str, rows: pa.Table | str) -> None:
        if isinstance(rows, str):
            return self._execute(f"{statement} {rows}")
        self._session.register("uplift_incoming", rows)
        try:
            return self._execute(f"{statement} select * from uplift_incoming")
        finally:
            self._session.unregister("uplift_incoming")

    def write_csv(self, query: str, path: Path) -> None:
        self._to_relation(query).write_csv(str(path))

    def write_parquet(self, query: Query, draft: Path, path: Path) -> None:
        self._to_relation(query).write_parquet(str(draft))
