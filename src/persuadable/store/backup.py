"""A Parquet copy of the state, from which a lost or outdated warehouse is restored.

Each batch is the file `<table>/<created_at>-<row count>.parquet`. Rows are only ever deleted from
a batch, so the file names alone show what differs from the warehouse.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow.parquet as pq

from persuadable.errors import StateError
from persuadable.records import from_table
from persuadable.store.erasures import build_erased_condition
from persuadable.store.registry import ModelVersion
from persuadable.store.state import FORMAT_VERSION, TABLES, get_table_name
from persuadable.warehouse.directories import remove_unused_parts
from persuadable.warehouse.files import write_atomically
from persuadable.warehouse.protocol import Warehouse

TIMESTAMP_FORMAT = "%Y%m%dT%H%M%S%f"
TABLES_WITH_IDS = [name for name, schema in TABLES.items() if "customer_id" in schema.names]


@dataclass(frozen=True, order=True)
class Batch:
    table: str
    created_at: datetime
    row_count: int

    def get_path(self, directory: Path) -> Path:
        name = f"{self.created_at:{TIMESTAMP_FORMAT}}-{self.row_count}.parquet"
        return directory / self.table / name


def _list_stored_batches(warehouse: Warehouse) -> set[Batch]:
    query = " union all ".join(
        f"select '{name}' as name, created_at, count(*) as row_count "
        f"from {warehouse.qualify(get_table_name(name))} group by created_at"
        for name in TABLES
    )
    rows = warehouse.read_arrow(query).to_pylist()
    return {Batch(row["name"], row["created_at"], row["row_count"]) for row in rows}


def _list_saved_batches(directory: Path) -> set[Batch]:
    batches = set()
    for name in TABLES:
        for path in (directory / name).glob("[0-9]*-*.parquet"):
            timestamp, row_count = path.stem.split("-")
            created_at = datetime.strptime(timestamp, TIMESTAMP_FORMAT)
            batches.add(Batch(name, created_at, int(row_count)))
    return batches


def restore_state(warehouse: Warehouse, directory: Path) -> list[Batch]:
    """Appends the batches that the warehouse lacks, and returns them."""
    present = {(batch.table, batch.created_at) for batch in _list_stored_batches(warehouse)}
    restored = []
    # An interrupted backup can leave two files of one batch. The smaller one is the newer.
    for batch in sorted(_list_saved_batches(directory)):
        if (batch.table, batch.created_at) not in present:
            warehouse.append(
                get_table_name(batch.table), warehouse.select_parquet(batch.get_path(directory))
            )
            present.add((batch.table, batch.created_at))
            restored.append(batch)
    return restored


def read_saved_model(directory: Path, model_version: str) -> ModelVersion:
    """Reads one version from the backup in `directory`, without a warehouse."""
    for path in sorted((directory / "models").glob("[0-9]*.parquet"), reverse=True):
        rows = pq.read_table(path, filters=[("model_version", "=", model_version)])
        if not rows.num_rows:
            continue
        if (format_version := rows["format_version"][0].as_py()) > FORMAT_VERSION:
            raise StateError(
                f"{model_version} has format version {format_version}, and this library reads up "
                f"to {FORMAT_VERSION}. Upgrade Persuadable."
            )
        return from_table(rows, ModelVersion)[0]
    raise StateError(
        f"{model_version} is not in {directory}, which only the user who runs dbt can read. "
        "Run as that user, or run `dbt build` to write the directory again."
    )


def delete_erased_rows(warehouse: Warehouse) -> None:
    """Applies every erasure to the state, since a restored batch may predate one."""
    for table in map(get_table_name, TABLES_WITH_IDS):
        query = f"select * from {warehouse.qualify(table)}"
        if condition := build_erased_condition(warehouse, query, "customer_id"):
            warehouse.delete(table, condition)


def back_up_state(warehouse: Warehouse, directory: Path) -> None:
    """Makes `directory` equal to the warehouse's state, so restore from it first."""
    stored, saved = _list_stored_batches(warehouse), _list_saved_batches(directory)
    for batch in stored - saved:
        table, path = warehouse.qualify(get_table_name(batch.table)), batch.get_path(directory)
        with write_atomically(path) as draft:
            query = f"select * from {table} where created_at = '{batch.created_at}'"
            warehouse.write_parquet(query, draft, path)
    for batch in saved - stored:
        batch.get_path(directory).unlink()
        remove_unused_parts(batch.get_path(directory))
    for draft in directory.glob("*/.*.part"):
        draft.unlink()
