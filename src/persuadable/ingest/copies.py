"""Records which files a copied input holds, so that a build parses only those that changed."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

import pyarrow as pa

from persuadable.ingest.summary import LoadedInput
from persuadable.records import parse_record
from persuadable.warehouse.protocol import Warehouse


@dataclass(frozen=True)
class Batch:
    """Files that were parsed together. A date or number format is inferred for a whole batch."""

    file_versions: dict[str, str]
    # The `input_row` of its last row, whether or not `where` kept that row.
    last_row: int


@dataclass(frozen=True)
class CopyRecord:
    # Of the settings and the library that the files were parsed with.
    fingerprint: str
    batches: list[Batch]
    loaded: LoadedInput

    @property
    def file_count(self) -> int:
        return sum(len(batch.file_versions) for batch in self.batches)

    def keep_unchanged_batches(self, file_versions: dict[str, str]) -> Self:
        """Only leading batches count, since rows are numbered across the files in order."""
        remaining, batches = list(file_versions.items()), []
        for batch in self.batches:
            if remaining[: len(batch.file_versions)] != list(batch.file_versions.items()):
                break
            remaining = remaining[len(batch.file_versions) :]
            batches.append(batch)
        return replace(self, batches=batches)


def _get_record_table(input_name: str) -> str:
    return f"uplift_loaded_{input_name}_files"


def read_copy_record(warehouse: Warehouse, input_name: str, fingerprint: str) -> CopyRecord | None:
    table = _get_record_table(input_name)
    if not {table, f"uplift_loaded_{input_name}"} <= warehouse.list_tables():
        return None
    record = json.loads(warehouse.read_value(f"select * from {warehouse.qualify(table)}", "json"))
    return parse_record(record, CopyRecord) if record["fingerprint"] == fingerprint else None


def write_copy_record(warehouse: Warehouse, input_name: str, record: CopyRecord) -> None:
    warehouse.replace(
        _get_record_table(input_name), pa.table({"json": [json.dumps(asdict(record))]})
    )


def drop_copy_record(warehouse: Warehouse, input_name: str) -> None:
    """Must precede any change to the copy, so that a killed build leaves no false record."""
    warehouse.drop(_get_record_table(input_name))
