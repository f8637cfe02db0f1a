"""`Warehouse` on Spark. Tables are Parquet directories on a file system that every node shares."""

import functools
import re
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from persuadable.hashing import compute_fingerprint
from persuadable.logs import log_info
from persuadable.sql import quote_literal
from persuadable.warehouse.directories import (
    link_parts,
    list_parts,
    make_parts_path,
    remove_unused_parts,
    replace_directory,
)
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import Query, Stream, Transform, Warehouse, WarehouseError

# An export past this size is a directory of parts, and a smaller one is a single file.
SINGLE_FILE_BYTES = 16 * 2**20
QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`""")


def quote_spark_literal(text: str) -> str:
    """Spark reads a backslash as an escape, and `${name}` as a variable."""
    return "'" + re.sub(r"([\\'{])", r"\\\1", text) + "'"


def _translate_quoted(match: re.Match[str]) -> str:
    mark, inside = match[0][0], match[0][1:-1]
    inside = inside.replace(mark * 2, mark)
    return quote_spark_literal(inside) if mark == "'" else f"`{inside}`"


def _escape_glob(path: Path) -> str:
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", str(path))


def _to_spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


@contextmanager
def _wrap_spark_errors() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise WarehouseError(str(error).split("\n\tat ")[0]) from None


def _read_partitions(
    queries: Sequence[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """On an executor. DuckDB parses the files on both engines, so they read alike."""
    for batch in batches:
        for number in batch["id"].to_pylist():
            yield from DuckDBWarehouse.open_in_memory().read_batches(queries[number])


def _map_each_batch(
    function: Transform, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield from function(pa.table(batch)).to_batches()


class SparkWarehouse(Warehouse):
    dialect = "spark"

    def __init__(self, spark: SparkSession, database: Path, directory: Path, schema: str) -> None:
        self._session, self._database, self._schema = spark, str(database), schema
        self._directory = directory / schema
        self._directory.mkdir(parents=True, exist_ok=True)
        self._registered: set[str] = set()
        self._locks: dict[str, threading.RLock] = defaultdict(threading.RLock)
        self._threads = threading.local()

    @property
    def local(self) -> DuckDBWarehouse:
        if not hasattr(self._threads, "warehouse"):
            self._threads.warehouse = DuckDBWarehouse.open_in_memory(
                memory_limit="512MB",
                temp_directory=str(self._directory / f".spill-{uuid.uuid4().hex}"),
            )
        return self._threads.warehouse

    def qualify(self, table: str) -> str:
        with self._locks[table]:
            if table not in self._registered and (self._directory / table).exists():
                self._register(table)
        return f"`{self._schema}`.`{table}`"

    def _register(self, table: str) -> None:
        """The directory is the truth, so a lost catalog or a moved warehouse loses no state."""
        name, path = f"`{self._schema}`.`{table}`", self._directory / table
        catalog, columns = (
            self._session.catalog,
            _to_spark_schema(pq.read_schema(list_parts(path)[0])),
        )
        # Kept as the table's comment, so that one look tells whether its entry still holds.
        entry = f"Persuadable {compute_fingerprint(str(path), columns.simpleString())}"
        known = catalog.getTable(name) if catalog.tableExists(name) else None
        if known and known.description == entry:
            catalog.refreshTable(name)
        else:
            if known:
                self._session.sql(f"drop {'view' if known.tableType == 'VIEW' else 'table'} {name}")
            catalog.createTable(name, _escape_glob(path), "parquet", columns.toNullable(), entry)
        self._registered.add(table)

    def use_schema(self, database: str, schema: str) -> Warehouse:
        return get_warehouse(self._session, Path(self._database), self._directory.parent, schema)

    def get_storage_path(self) -> Path:
        return self._directory.parent

    def compute_checksum(self, query: Query) -> None:
        """It would take a job, as the work that it might save does."""

    def build_sha256(self, expression: str) -> str:
        return f"sha2({expression}, 256)"

    def list_tables(self) -> set[str]:
        return {path.name for path in self._directory.glob("[!.]*")}

    def list_columns(self, query: Query) -> list[str]:
        return self._to_relation(query).columns

    def to_sql(self, query: Query) -> str:
        return query

    def read_columns(self, query: Query, names: list[str]) -> pa.Table:
        if parts := self._list_query_parts(query):
            return pq.read_table(parts, columns=names, partitioning=None)
        return self.read_arrow(self._to_relation(query).select(*names))

    def select_parquet(self, path: Path) -> str:
        return f"select * from parquet.`{_escape_glob(path)}`"

    def _to_relation(self, query: Query) -> DataFrame:
        return (
            self._session.sql(QUOTED.sub(_translate_quoted, query))
            if isinstance(query, str)
            else query
        )

    def _list_query_parts(self, query: Query) -> list[Path]:
        """The files behind a query of one whole table. Reading them needs no job."""
        pattern = rf"select \* from `?{re.escape(self._schema)}`?\.`?(\w+)`? *"
        match = isinstance(query, str) and re.fullmatch(pattern, query)
        return list_parts(self._directory / match[1]) if match else []

    @_wrap_spark_errors()
    def read_arrow(self, query: Query | Stream, limit: int | None = None) -> pa.Table:
        if limit is None and (parts := self._list_query_parts(query)):
            return pq.read_table(parts, partitioning=None)
        rows = self._to_relation(query)
        return (rows if limit is None else rows.limit(limit)).toArrow()

    def map_batches(self, query: Query, function: Transform, schema: pa.Schema) -> Stream:
        # One file of customers would otherwise be one task.
        rows = self._to_relation(query).repartition("customer_id")
        return rows.mapInArrow(
            functools.partial(_map_each_batch, function), _to_spark_schema(schema)
        )

    def map_parts(self, query: str, function: Transform, schema: pa.Schema) -> Stream:
        # Spark counts a function's parameters, and would take a partial's for two.
        return (
            self._to_relation(query)
            .groupBy("part")
            .applyInArrow(lambda rows: function(rows), _to_spark_schema(schema))
        )

    @_wrap_spark_errors()
    def export_relation(self, relation: str, table: str) -> list[Path]:
        with replace_directory(self._directory / table) as directory:
            self._session.table(relation).write.parquet(str(directory))
        return list_parts(self._directory / table)

    def ingest(
        self, table: str, query: str, split_query: Callable[[], Sequence[str]], must_copy: bool
    ) -> bool:
        if queries := split_query():
            schema = self.local.read_arrow(query, limit=0).schema
            numbers = self._session.range(len(queries), numPartitions=len(queries))
            self.replace(
                table,
                numbers.mapInArrow(
                    functools.partial(_read_partitions, queries), _to_spark_schema(schema)
                ),
            )
        else:
            self.replace(table, self.local.read_batches(query))
        return True

    def create_schema(self) -> None:
        self._session.sql(f"create schema if not exists `{self._schema}`")

    @_wrap_spark_errors()
    def _store(
        self, table: str, rows: pa.Table | Query | Stream, retained_parts: Sequence[Path] = ()
    ) -> None:
        with self._locks[table]:
            with replace_directory(self._directory / table) as directory:
                if isinstance(rows, pa.Table | pa.RecordBatchReader):
                    directory.mkdir()
                    with pq.ParquetWriter(
                        directory / f"part-{uuid.uuid4().hex}.parquet",
                        rows.schema,
                        store_schema=False,
                    ) as writer:
                        for batch in rows.to_batches() if isinstance(rows, pa.Table) else rows:
                            writer.write_batch(batch)
                else:
                    self._to_relation(rows).write.parquet(str(directory))
                link_parts(retained_parts, directory)
            self._register(table)

    def replace(self, table: str, rows: pa.Table | Query | Stream) -> None:
        self._store(table, rows)

    def create(self, table: str, schema: pa.Schema) -> None:
        """Stored state starts as that of the DuckDB file beside the warehouse, if there is one."""
        if (self._directory / table).exists():
            return None
        if Path(self._database).is_file():
            with duckdb.connect(self._database, read_only=True) as session:
                source = DuckDBWarehouse(session, Path(self._database).stem, self._schema)
                if table in source.list_tables():
                    log_info(f"Copying {table} from {self._database}")
                    return self._store(table, source.read_batches(f"from {source.qualify(table)}"))
        return self._store(table, schema.empty_table())

    def append(self, table: str, rows: pa.Table | str) -> None:
        if isinstance(rows, str):
            source, columns = (
                self._to_relation(rows),
                self._session.table(self.qualify(table)).schema,
            )
            rows = source.select(*(source[each.name].cast(each.dataType) for each in columns))
        with self._locks[table]:
            self._store(table, rows, retained_parts=list_parts(self._directory / table))

    def append_or_replace(self, table: str, rows: pa.Table | DataFrame) -> None:
        """Appends to an incremental model. Its columns change only when all its rows were stale."""
        with self._locks[table]:
            stored_names = self._session.table(self.qualify(table)).columns
            is_same_shape = stored_names == list(rows.schema.names)
            self._store(table, rows, list_parts(self._directory / table) if is_same_shape else ())

    def delete(self, table: str, condition: str) -> None:
        """Only the files that hold such rows are written again."""
        with self._locks[table]:
            file, name = "_metadata.file_name", self.qualify(table)
            found = self.read_arrow(f"select distinct {file} as file from {name} where {condition}")
            if changed := set(found["file"].to_pylist()):
                file_names = ", ".join(map(quote_literal, changed))
                self._store(
                    table,
                    f"select * from {name} where {file} in ({file_names}) "
                    f"and not coalesce({condition}, false)",
                    [
                        part
                        for part in list_parts(self._directory / table)
                        if part.name not in changed
                    ],
                )

    def drop(self, table: str) -> None:
        if (path := self._directory / table).is_symlink():
            self._session.sql(f"drop table if exists `{self._schema}`.`{table}`")
            self._registered.discard(table)
            path.unlink()
        elif self._session.catalog.tableExists(name := f"`{self._schema}`.`{table}`"):
            self._session.sql(f"drop view {name}")
        remove_unused_parts(path)

    @_wrap_spark_errors()
    def write_parquet(self, query: Query, draft: Path, path: Path) -> None:
        directory = make_parts_path(path)
        if parts := self._list_query_parts(query):
            link_parts(parts, directory)
        else:
            self._to_relation(query).write.parquet(str(directory))
        parts = list_parts(directory)
        if sum(part.stat().st_size for part in parts) > SINGLE_FILE_BYTES:
            draft.symlink_to(directory.name)
        else:
            self.local.write_parquet(self.local.select_parquet(directory), draft, path)


@functools.cache
def get_warehouse(
    spark: SparkSession, database: Path, directory: Path, schema: str
) -> SparkWarehouse:
    """One warehouse for each schema, because it holds the locks of that schema's tables."""
    return SparkWarehouse(spark, database, directory, schema)
