"""Resolves a vendor's field paths against one export, whatever its layout."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from persuadable.config.inputs import Column
from persuadable.errors import InputError
from persuadable.ingest import casts
from persuadable.ingest.columns import RawExpression
from persuadable.ingest.tables import RawTable
from persuadable.sql import quote_identifier
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import WarehouseError

# A few damaged purchases do not stop a build.
MAX_UNREADABLE_SHARE = 0.01


def _to_camel_case(path: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), path)


def build_coalesce(*expressions: str | None) -> str | None:
    present = [expression for expression in expressions if expression]
    return f"coalesce({', '.join(present)})" if len(present) > 1 else next(iter(present), None)


@dataclass(frozen=True)
class Export:
    """A path is a column, then struct fields and one-based list indices, as in `items[1].id`."""

    warehouse: DuckDBWarehouse
    table: RawTable

    def get_type(self, expression: str) -> str | None:
        """None if `expression` names a field that the export lacks."""
        try:
            types = self.warehouse.get_column_types(f"select {expression} from {self.table.sql}")
        except WarehouseError:
            return None
        return next(iter(types.values()))

    def find_columns(self, name: str) -> list[str]:
        """`name`, and its minor versions: `x_1` also finds `x_1_0_2`."""
        versions = (n for n in self.table.names if re.fullmatch(rf"{name}_\d+_\d+", n.lower()))
        return [column for column in (self.table.find_column(name), *versions) if column]

    def is_text(self, column: str) -> bool:
        return casts.get_type_family(self.table.types[column]) == "text"

    def _resolve_path(self, path: str) -> list[str]:
        """SQL for each form in which the export has `path`: flattened, nested, or JSON text."""
        name, fields = re.split(r"(?=[.\[]|$)", path, maxsplit=1)
        flat_names = dict.fromkeys([path, path.replace(".", "_")])
        values = [quote_identifier(c) for c in map(self.table.find_column, flat_names) if c]
        for column in self.find_columns(name) if fields else []:
            for spelling in dict.fromkeys([fields, _to_camel_case(fields)]):
                value = quote_identifier(column) + spelling
                if self.is_text(column):
                    document = f"try_cast({quote_identifier(column)} as json)"
                    values.append(f"({document} ->> '${spelling.replace('[1]', '[0]')}')")
                elif sql_type := self.get_type(value):
                    values.append(casts.build_json_unquote(value, sql_type))
        return values

    def select(self, *paths: str) -> str | None:
        """SQL for the first of `paths` with a value, as text, or None if the export has none."""
        texts = [
            f"cast({value} as varchar)" for path in paths for value in self._resolve_path(path)
        ]
        blanks = (casts.build_is_blank(text, "VARCHAR", "id") for text in texts)
        return build_coalesce(
            *(
                f"case when not {is_blank} then {t} end"
                for t, is_blank in zip(texts, blanks, strict=True)
            )
        )

    def map_field(self, *paths: str) -> Column | None:
        """As `select`, but a lone plain column keeps its type."""
        values = [value for path in paths for value in self._resolve_path(path)]
        columns = [name for name in self.table.names if [quote_identifier(name)] == values]
        return columns[0] if columns else to_column(self.select(*paths))

    def require_readable(self, is_purchase: str, is_unreadable: str, message: str) -> None:
        """Raises `InputError` if too many of the rows that may be purchases are unreadable."""
        (counts,) = self.warehouse.read_arrow(
            f"select count(*) as total, count(*) filter ({is_unreadable}) as unreadable "
            f"from {self.table.sql} where {is_purchase}"
        ).to_pylist()
        if counts["unreadable"] > MAX_UNREADABLE_SHARE * counts["total"]:
            raise InputError(f"{counts['unreadable']:,} of {counts['total']:,} {message}")

    def require_valid_json(self, is_purchase: str, name: str) -> None:
        for column in filter(self.is_text, self.find_columns(name)):
            value = quote_identifier(column)
            self.require_readable(
                is_purchase,
                f"{value} <> '' and not json_valid({value})",
                f'purchases have a "{column}" that is not JSON, so their revenue cannot be read. '
                "Export it as JSON text or Parquet, or map columns.revenue.",
            )


def to_column(sql: str | None) -> Column | None:
    return RawExpression(sql=sql) if sql else None


@dataclass(frozen=True)
class Preset:
    # Some of the export's columns, which identify a file's header row.
    header_names: tuple[str, ...]
    # The origin of each standard column, or None if the export lacks it.
    map_columns: Callable[[Export], dict[str, Column | None]]
    # Raises `InputError` if the export has purchases that `map_columns` cannot read.
    check_purchases: Callable[[Export], None]
    # Drops the files that others supersede.
    select_files: Callable[[list[str]], list[str]] = list
