"""Opens an input's files or relation as a table that SQL can select from."""

import functools
import glob
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from persuadable.errors import ConfigurationError, InputError
from persuadable.ingest import sheets
from persuadable.ingest.casts import get_type_family
from persuadable.ingest.files import detect_format
from persuadable.ingest.rows import ERROR_COLUMN, Partition, select_data_rows
from persuadable.sql import quote_identifier, quote_literal
from persuadable.text import format_names, format_suggestion, normalise_name
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import Warehouse, WarehouseError

# DuckDB scans a well-formed delimited file above this size. Python parses the others.
LARGE_FILE_BYTES = 16 * 2**20
PARTITION_ROWS = 1_000_000


@dataclass(frozen=True)
class RawTable:
    """An input under its original column names and types."""

    sql: str
    types: dict[str, str]
    is_all_text: bool = False
    uses_semicolons: bool = False
    # For each normalised column name that only some files of a glob have, a file that lacks it.
    partial_columns: dict[str, str] = field(default_factory=dict)
    list_partitions: Callable[[], list[Partition]] = list
    # Whether its rows could change or vanish unnoticed during a build.
    is_volatile: bool = False
    # SQL over `sql`. The default row number makes the scan serial, and keeps filters from it.
    row_number: str = "row_number() over ()"
    # SQL for the file or the day that holds a row, if a filter on it skips the other rows.
    part: str = "cast(null as varchar)"

    @property
    def names(self) -> list[str]:
        return [name for name in self.types if name != ERROR_COLUMN]

    def find_column(self, name: str) -> str | None:
        """The column that matches `name`, ignoring case and spacing."""
        key = normalise_name(name)
        matches = [n for n in self.names if normalise_name(n.split(" (repeat ")[0]) == key]
        if len(matches) > 1 and (name not in matches or any("(repeat" in m for m in matches)):
            raise InputError(f'the columns {format_names(matches)} all match "{name}". Rename one.')
        if not matches and key in self.partial_columns:
            raise InputError(
                f'{self.partial_columns[key]} lacks the column "{name}" that other files have.'
            )
        return name if name in matches else next(iter(matches), None)

    def require_column(self, name: str, setting: str) -> str:
        if (match := self.find_column(name)) is None:
            raise ConfigurationError(
                f'there is no column "{name}" for {setting}.{format_suggestion(name, self.names)} '
                f"The columns are {format_names(self.names)}."
            )
        return match


def open_relation(warehouse: Warehouse, relation: str, temporary_table: str) -> RawTable:
    """A warehouse that DuckDB cannot query exports `relation` to `temporary_table`."""
    if relation.startswith("__dbt__cte__"):
        raise ConfigurationError("an ephemeral model cannot be an input. Materialize it as a view.")
    if paths := warehouse.export_relation(relation, temporary_table):
        return open_parquet(warehouse.local, paths)
    types = warehouse.local.get_column_types(f"select * from {relation}")
    return RawTable(relation, types, is_volatile=not warehouse.local.is_own_table(relation))


def _split_columns(
    files: Sequence[object], names_by_file: list[list[str]], fills_missing: bool
) -> tuple[list[str], dict[str, str]]:
    """Returns the usable columns, and `RawTable.partial_columns`.

    Unless `fills_missing`, a column must be in every file, since nulls would go unnoticed.
    """
    spellings = {normalise_name(name): name for names in reversed(names_by_file) for name in names}
    partial = {
        key: str(file)
        for file, names in zip(files, names_by_file, strict=True)
        for key in spellings.keys() - set(map(normalise_name, names))
    }
    if not fills_missing:
        return [name for name in names_by_file[0] if normalise_name(name) not in partial], partial
    first_keys = set(map(normalise_name, names_by_file[0]))
    return names_by_file[0] + [n for key, n in spellings.items() if key not in first_keys], {}


def _select_columns(names: list[str], file_names: list[str]) -> str:
    """A select list that gives a file's text columns the order and spelling of `names`."""
    by_key = {normalise_name(name): name for name in file_names}
    matches = (name if name in file_names else by_key.get(normalise_name(name)) for name in names)
    return ", ".join(
        f"{quote_identifier(match) if match else 'null::varchar'} as {quote_identifier(name)}"
        for name, match in zip(names, matches, strict=True)
    )


def _build_file_list(files: Sequence[Path | str]) -> str:
    """A `str` is a URL."""
    patterns = (glob.escape(str(file)) if isinstance(file, Path) else file for file in files)
    return f"[{', '.join(map(quote_literal, patterns))}]"


def build_union_scan(files: Sequence[Path | str], options: str = "") -> str:
    return f"read_parquet({_build_file_list(files)}, union_by_name = true{options})"


def _list_parquet_partitions(
    names_by_file: dict[Path | str, list[str]], types: dict[str, str]
) -> list[Partition]:
    partitions = []
    for path, names in names_by_file.items():
        if not isinstance(path, Path):
            return []
        present = {name.lower() for name in names}
        columns = ", ".join(
            f"cast({quote_identifier(name) if name.lower() in present else 'null'} as {sql_type}) "
            f"as {quote_identifier(name)}"
            for name, sql_type in types.items()
        )
        query = f"select {columns} from {build_union_scan([path])}"
        row_count = pq.read_metadata(path).num_rows
        for start in range(0, row_count, PARTITION_ROWS):
            end = min(start + PARTITION_ROWS, row_count)
            sql = f"({query} where file_row_number between {start} and {end - 1})"
            partitions.append(Partition(sql, end - start))
    return partitions


def open_parquet(
    warehouse: DuckDBWarehouse, files: Sequence[Path | str], fills_missing: bool = False
) -> RawTable:
    names_by_file = {
        file: warehouse.list_columns(f"select * from {build_union_scan([file])}") for file in files
    }
    usable_names, partial = _split_columns(files, list(names_by_file.values()), fills_missing)
    for file, names in names_by_file.items():
        # `union_by_name` ignores the case of a name, but not its spacing.
        keys, lower_names = set(map(normalise_name, names)), {name.lower() for name in names}
        respaced = (name for name in usable_names if name.lower() not in lower_names)
        partial |= dict.fromkeys(keys.intersection(map(normalise_name, respaced)), str(file))
    scan = build_union_scan(files)
    all_types = warehouse.get_column_types(f"select * from {scan}")
    types = {name: all_types[name] for name in usable_names if normalise_name(name) not in partial}
    list_partitions = functools.partial(_list_parquet_partitions, names_by_file, types)
    return RawTable(scan, types, partial_columns=partial, list_partitions=list_partitions)


def _open_json(warehouse: DuckDBWarehouse, paths: list[Path]) -> RawTable:
    # `ignore_errors` gives a malformed line as nulls, and allows keys that differ only in case.
    arguments = f"{_build_file_list(paths)}, ignore_errors = true"
    inferred_types = warehouse.get_column_types(
        f"select * from read_json({arguments}, sample_size = -1, union_by_name = true)"
    )
    # Scalars stay text, so that they are parsed by the same rules as a CSV's.
    types = {
        name: sql_type if get_type_family(sql_type) == "nested" else "VARCHAR"
        for name, sql_type in inferred_types.items()
    }
    columns = ", ".join(f"{quote_literal(n)}: {quote_literal(t)}" for n, t in types.items())
    is_empty = " and ".join(f"{quote_identifier(name)} is null" for name in types)
    sql = (
        f"(select *, case when {is_empty} then 'the line is not a JSON object with values' end "
        f"as {ERROR_COLUMN} from read_json({arguments}, columns = {{{columns}}}))"
    )
    return RawTable(sql, types | {ERROR_COLUMN: "VARCHAR"}, is_all_text=True)


@dataclass(frozen=True)
class FileOpener:
    warehouse: DuckDBWarehouse
    # They identify the header row.
    expected_names: Collection[str]
    # Rows that Python parses are stored here.
    temporary_table: str
    sheet_name: str | None = None
    # Whether a column that only some files have is null in the others.
    fills_missing: bool = False

    def open_files(self, paths: list[Path]) -> RawTable:
        keys, file_format = set(map(normalise_name, self.expected_names)), detect_format(paths)
        if file_format == "parquet":
            return open_parquet(self.warehouse, paths, self.fills_missing)
        if file_format == "json":
            return _open_json(self.warehouse, paths)
        if file_format == "workbook":
            opened = [sheets.read_workbook(path, keys, self.sheet_name) for path in paths]
            return self._store_sheets(paths, opened)
        is_large = sum(path.stat().st_size for path in paths) > LARGE_FILE_BYTES
        if is_large and (table := self._scan_well_formed_csv(paths, keys)):
            return table
        return self._store_sheets(paths, [sheets.read_delimited(path, keys) for path in paths])

    def _select_data(self, source: str, file_names: list[str], names: list[str]) -> Partition:
        rows = select_data_rows(self.warehouse, source, file_names)
        columns = _select_columns(names, file_names)
        return replace(rows, sql=f"(select {columns}, {ERROR_COLUMN} from {rows.sql})")

    def _scan_well_formed_csv(self, paths: list[Path], keys: Collection[str]) -> RawTable | None:
        """Returns None if DuckDB's strict parser cannot read every row."""
        dialects = []
        for path in paths:
            with pa.input_stream(str(path)) as stream:
                sample = stream.read(2**20).decode("utf-8-sig", errors="replace")
            dialects.append(sheets.find_dialect(sample, keys))
        if not all(header.match_count and header.row_index == 0 for _, header in dialects):
            return None
        names, partial = _split_columns(paths, [h.names for _, h in dialects], self.fills_missing)
        partitions = []
        for path, (delimiter, header) in zip(paths, dialects, strict=True):
            types = ", ".join(f"{quote_literal(name)}: 'VARCHAR'" for name in header.names)
            # DuckDB's own dialect detection misreads some files silently.
            source = (
                f"(select *, cast(null as varchar) as {ERROR_COLUMN} "
                f"from read_csv({_build_file_list([path])}, auto_detect = false, header = true, "
                f"delim = {quote_literal(delimiter)}, quote = '\"', escape = '\"', "
                f"strict_mode = true, columns = {{{types}}}))"
            )
            try:
                partitions.append(self._select_data(source, header.names, names))
            except WarehouseError:
                return None
        sql = f"({' union all '.join(partition.sql for partition in partitions)})"
        table = _describe_text_table(sql, names, partial, [delimiter for delimiter, _ in dialects])
        return replace(table, list_partitions=partitions.copy)

    def _store_sheets(self, paths: list[Path], opened: list[sheets.Sheet]) -> RawTable:
        for path, sheet in zip(paths, opened, strict=True):
            if not sheet.names:
                raise InputError(f"{path} is empty. It needs at least a header row.")
        names, partial = _split_columns(paths, [s.names for s in opened], self.fills_missing)
        sql, tables = self.warehouse.qualify(self.temporary_table), []
        for sheet in opened:
            self.warehouse.replace(self.temporary_table, sheets.to_table(sheet))
            rows = self._select_data(sql, sheet.names, names)
            tables.append(self.warehouse.read_arrow(f"from {rows.sql}"))
        self.warehouse.replace(self.temporary_table, pa.concat_tables(tables))
        return _describe_text_table(sql, names, partial, [sheet.delimiter for sheet in opened])


def _describe_text_table(
    sql: str, names: list[str], partial: dict[str, str], delimiters: Collection[str | None]
) -> RawTable:
    types = dict.fromkeys([*names, ERROR_COLUMN], "VARCHAR")
    return RawTable(sql, types, True, ";" in delimiters, partial)
