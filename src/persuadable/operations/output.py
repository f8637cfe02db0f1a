"""The output directory, whose files are replaced in transactions.

A transaction writes every draft, then a journal that names them, and only then renames them. So a
full disk changes no file, and the next build completes a transaction that was killed midway.
"""

import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from persuadable.operations.export_keys import read_export_keys, write_export_keys
from persuadable.sql import quote_identifier, quote_literal
from persuadable.store.releases import record_release
from persuadable.warehouse.duckdb import build_parquet_scan, write_database
from persuadable.warehouse.files import (
    commit_draft,
    get_draft_path,
    remove_draft,
    write_atomically,
    write_draft,
)
from persuadable.warehouse.protocol import Query, Warehouse

# The tables that also go out as CSV, for a CRM.
CSV_NAMES = {"uplift_contacts": "contacts.csv", "uplift_first_experiment": "first_experiment.csv"}
# Holds each campaign's last good list.
LISTS_DIRECTORY = "contacts"
# Names the campaigns whose lists the latest release replaced.
RELEASED_FILE = "released.txt"
STATE_DIRECTORY = ".persuadable"
SERVING_FILE, REPORT_FILE = "uplift.duckdb", "report.html"


def _escape_csv_formula(column: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    is_formula = (
        rf"regexp_matches({column}, '^[=+\-@\t\r]') and not regexp_full_match({column}, '[+-]\d+')"
    )
    return f"case when {is_formula} then '''' || {column} else {column} end"


@dataclass(frozen=True)
class OutputDirectory:
    warehouse: Warehouse
    path: Path
    # The package's model names. A file that is named otherwise belongs to someone else.
    table_names: Collection[str]

    @property
    def state_path(self) -> Path:
        return self.path / STATE_DIRECTORY

    @property
    def journal_path(self) -> Path:
        return self.state_path / "journal.json"

    def list_table_files(self, *names: str) -> list[Path]:
        """The Parquet files of `names` or of all tables, those under earlier/ included."""
        return [
            path
            for directory in self._list_directories()
            for path in sorted(directory.glob("uplift_*.parquet"))
            if path.stem in (names or self.table_names)
        ]

    def _list_directories(self) -> list[Path]:
        return [self.path, *sorted(self.path.glob("earlier/*/"))]

    @contextmanager
    def start_transaction(self, release_ids: Sequence[str] = ()) -> Iterator[Transaction]:
        """`release_ids` are recorded as live releases once every file has been renamed."""
        transaction = Transaction(self, keys=read_export_keys(self.state_path))
        try:
            yield transaction
            if transaction.paths or release_ids:
                names = [str(path.relative_to(self.path)) for path in transaction.paths]
                with write_atomically(self.journal_path) as draft:
                    draft.write_text(json.dumps({"release_ids": release_ids, "files": names}))
        except Exception:
            for path in transaction.paths:
                remove_draft(path)
            raise
        self._apply_journal()
        if transaction.keys.keys() & transaction.paths:
            write_export_keys(self.state_path, transaction.keys)

    def _apply_journal(self) -> None:
        if not self.journal_path.exists():
            return
        journal = json.loads(self.journal_path.read_text())
        for path in (self.path / name for name in journal["files"]):
            if os.path.lexists(get_draft_path(path)):
                commit_draft(path)
        for release_id in journal["release_ids"]:
            record_release(self.warehouse, release_id)
        self.journal_path.unlink()

    def recover(self) -> None:
        """Completes an interrupted transaction that has a journal, and discards any other."""
        self._apply_journal()
        own_names = {f"{name}.parquet" for name in self.table_names}
        own_names |= {*CSV_NAMES.values(), SERVING_FILE, REPORT_FILE, RELEASED_FILE}
        for directory in self._list_directories():
            hidden_names = [path.name for path in directory.glob(".*")]
            for name in own_names:
                if any(hidden.startswith(f".{name}.") for hidden in hidden_names):
                    remove_draft(directory / name)
            for draft in directory.glob(f"{LISTS_DIRECTORY}/.*.csv.part"):
                draft.unlink()


@dataclass
class Transaction:
    output: OutputDirectory
    paths: list[Path] = field(default_factory=list)
    # What each file, or its draft, was made from, where that is known.
    keys: dict[Path, str] = field(default_factory=dict)

    def write_if_changed(
        self, paths: list[Path], key: str | None, write: Callable[[], None]
    ) -> None:
        """`write` makes the drafts of `paths`, from content whose hash is `key`."""
        if key is None or any(self.keys.get(path) != key for path in paths):
            write()
            self.keys |= dict.fromkeys(paths, key) if key else {}

    @contextmanager
    def _write(self, path: Path) -> Iterator[Path]:
        with write_draft(path) as draft:
            yield draft
        self.paths.append(path)
        self.keys.pop(path, None)

    def _write_csv(self, source: Path, condition: str, id_column: str, path: Path) -> None:
        local, columns = self.output.warehouse.local, []
        for name, kind in local.get_column_types(local.select_parquet(source)).items():
            column = quote_identifier(name)
            value = _escape_csv_formula(column) if kind == "VARCHAR" else column
            if name != "is_latest":
                columns.append(f"{value} as {id_column if name == 'customer_id' else column}")
        with self._write(path) as draft:
            rows = f"select {', '.join(columns)} from {build_parquet_scan(source)}"
            local.write_csv(f"{rows} where {condition}", draft)

    def _read_campaigns(self, path: Path) -> set[str]:
        local = self.output.warehouse.local
        if not path.exists() or "campaign" not in local.list_columns(local.select_parquet(path)):
            return set()
        query = f"select distinct campaign from {build_parquet_scan(path)}"
        return set(local.read_arrow(query)[0].to_pylist())

    def write_table(
        self,
        path: Path,
        query: Query,
        id_column: str = "customer_id",
        campaigns: Collection[str] = (),
    ) -> None:
        """`id_column` is the first header of a CSV. Each of `campaigns` gets one, even if empty."""
        with self._write(path) as draft:
            self.output.warehouse.write_parquet(query, draft, path)
        if path.stem not in CSV_NAMES:
            return
        local = self.output.warehouse.local
        has_lists = "is_latest" in local.list_columns(local.select_parquet(draft))
        condition = "is_latest" if has_lists else "true"
        self._write_csv(draft, condition, id_column, path.with_name(CSV_NAMES[path.stem]))
        if has_lists:
            for name in {*campaigns, *self._read_campaigns(path), *self._read_campaigns(draft)}:
                list_path = path.parent / LISTS_DIRECTORY / f"{name}.csv"
                self._write_csv(draft, f"campaign = {quote_literal(name)}", id_column, list_path)

    def copy_table(self, source: Path, destination: Path, condition: str = "true") -> None:
        """Copies the rows that meet `condition`. The CSV keeps the name of its id column."""
        id_column = "customer_id"
        if source.stem in CSV_NAMES and (csv := source.with_name(CSV_NAMES[source.stem])).exists():
            with csv.open("rb") as content:
                id_column = "input_row" if content.read(10) == b"input_row," else id_column
        query = f"{self.output.warehouse.select_parquet(source)} where {condition}"
        self.write_table(destination, query, id_column)

    def delete_rows(self, path: Path, condition: str) -> bool:
        """Returns whether the file holds a row that meets `condition`."""
        warehouse = self.output.warehouse
        if has_rows := warehouse.has_rows(f"{warehouse.select_parquet(path)} where {condition}"):
            self.copy_table(path, path, f"not coalesce({condition}, false)")
        return has_rows

    def write_text(self, name: str, text: str) -> None:
        with self._write(self.output.path / name) as draft:
            draft.write_text(text, encoding="utf-8")

    def list_current_tables(self) -> dict[str, Path]:
        """The file of each exported table, or its draft if this transaction replaces it."""
        sources = {path: path for path in self.output.list_table_files()}
        sources |= {path: get_draft_path(path) for path in self.paths if path.suffix == ".parquet"}
        return {
            path.stem: source
            for path, source in sorted(sources.items())
            if path.parent == self.output.path
        }

    def write_serving_file(self) -> None:
        """A copy of the exported tables, so that no BI tool ever locks the warehouse."""
        with self._write(self.output.path / SERVING_FILE) as draft:
            write_database(draft, self.list_current_tables())
