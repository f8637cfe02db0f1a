"""dbt-spark, with a session that it starts itself and Python models that run in that session."""

import fcntl
import functools
import threading
import types
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from dbt.adapters.base.meta import available
from dbt.adapters.base.plugin import AdapterPlugin
from dbt.adapters.contracts.connection import AdapterResponse, Connection, ConnectionState
from dbt.adapters.spark.connections import SparkConnectionManager, SparkCredentials
from dbt.adapters.spark.impl import SparkAdapter
from dbt.adapters.spark.session import Cursor, SessionConnectionWrapper
from dbt_common.exceptions import DbtDatabaseError, DbtRuntimeError
from pyspark.sql import SparkSession

from persuadable.dbt_runtime.decorator import ERROR_COLUMN
from persuadable.dbt_runtime.spark.session import connect
from persuadable.warehouse.spark import SparkWarehouse, get_warehouse, quote_spark_literal

SESSION_LOCK = threading.RLock()


@functools.cache
def _acquire_warehouse_lock(directory: Path) -> IO[str]:
    """Kept until the process ends, however it ends."""
    directory.mkdir(parents=True, exist_ok=True)
    lock = (directory / "lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise DbtRuntimeError(f"Another build is using {directory}. Wait for it to end.") from None
    return lock


@dataclass
class UpliftSparkCredentials(SparkCredentials):
    """`host` is a Spark master or a Spark Connect address. The warehouse lies beside `path`."""

    path: str = "warehouse.duckdb"

    @property
    def type(self) -> str:
        return "upliftspark"

    @property
    def directory(self) -> Path:
        return Path(self.path).resolve().with_suffix(".spark")

    @property
    def spark(self) -> SparkSession:
        with SESSION_LOCK:
            _acquire_warehouse_lock(self.directory)
            return connect(self.host, self.directory, tuple(self.server_side_parameters.items()))


class SessionCursor(Cursor):
    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self._spark = spark

    def execute(self, sql: str, *parameters: Any) -> None:
        self._df = self._spark.sql(sql % parameters if parameters else sql)


class Handle(SessionConnectionWrapper):
    handle: Any

    def cursor(self) -> Handle:
        self._cursor = SessionCursor(self.handle)
        return self

    @classmethod
    def _fix_binding(cls, value: Any) -> str:
        """dbt-spark leaves a seed's apostrophes unescaped, and writes its nulls as 'None'."""
        return "null" if value is None else quote_spark_literal(str(value))


class UpliftSparkConnections(SparkConnectionManager):
    TYPE = "upliftspark"

    @classmethod
    def open(cls, connection: Connection) -> Connection:
        connection.handle, connection.state = (
            Handle(connection.credentials.spark),
            ConnectionState.OPEN,
        )
        return connection


class UpliftSparkAdapter(SparkAdapter):
    ConnectionManager = UpliftSparkConnections

    def _get_warehouse(self, schema: str, job: str | None = None) -> SparkWarehouse:
        credentials = self.config.credentials
        if job and not credentials.host.startswith("sc://"):
            credentials.spark.sparkContext.setJobDescription(job)
        with SESSION_LOCK:
            return get_warehouse(
                credentials.spark, Path(credentials.path), credentials.directory, schema
            )

    @available
    def quote_literal(self, text: str) -> str:
        return quote_spark_literal(text)

    @available
    def read_rows(self, relation: Any) -> list[Any]:
        table = self._get_warehouse(relation.schema).read_arrow(f"select * from {relation}")
        return table.to_pylist()

    @available
    def list_columns(self, relation: Any) -> list[str]:
        spark, name = self.config.credentials.spark, str(relation)
        return spark.table(name).columns if spark.catalog.tableExists(name) else []

    @available
    def delete_rows(self, relation: Any, condition: str) -> None:
        self._get_warehouse(relation.schema).delete(relation.identifier, condition)

    @available
    def write_table(self, relation: Any, sql: str, is_append: bool) -> None:
        warehouse = self._get_warehouse(relation.schema, relation.identifier)
        write = warehouse.append_or_replace if is_append else warehouse.replace
        with self.connections.exception_handler(sql):
            write(relation.identifier, self.config.credentials.spark.sql(sql))

    def submit_python_job(
        self, parsed_model: dict[str, Any], compiled_code: str
    ) -> AdapterResponse:
        """Our models get a warehouse and queries. A host's get the session and DataFrames."""
        name, spark = parsed_model["alias"], self.config.credentials.spark
        warehouse, module = (
            self._get_warehouse(parsed_model["schema"], name),
            types.ModuleType(name),
        )
        exec(compile(compiled_code, name, "exec"), vars(module))
        if parsed_model["package_name"] == "persuadable":
            rows = module.model(dbt := module.dbtObj("select * from {}".format), warehouse)
        else:
            rows = module.model(dbt := module.dbtObj(spark.table), spark)
        if isinstance(rows, pa.Table) and rows.column_names == [ERROR_COLUMN]:
            raise DbtDatabaseError(rows[0][0].as_py())
        (warehouse.append_or_replace if dbt.is_incremental else warehouse.replace)(name, rows)
        return AdapterResponse(_message="OK")


Plugin = AdapterPlugin(
    adapter=UpliftSparkAdapter,  # type: ignore[arg-type]
    credentials=UpliftSparkCredentials,
    include_path=str(Path(__file__).parent),
    dependencies=["spark"],
    project_name="dbt_upliftspark",
)
