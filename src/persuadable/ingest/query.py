"""Compiles the query that gives an input its standard column names and types."""

import itertools
import re
from contextlib import suppress
from dataclasses import dataclass

from persuadable.config.inputs import EventsInput, Expression, Input
from persuadable.errors import ConfigurationError
from persuadable.ingest import casts
from persuadable.ingest.columns import ColumnSpec, RawExpression, is_referenced
from persuadable.ingest.expressions import infer_native_cast, substitute_passed_columns
from persuadable.ingest.formats import FormatDetector, RawColumn
from persuadable.ingest.rows import ERROR_COLUMN
from persuadable.ingest.tables import RawTable
from persuadable.sql import quote_identifier, quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import WarehouseError

SQL_TYPES = {"id": "string", "label": "string", "number": "double", "time": "timestamp"}
# A text feature is numeric when this share of its values parse. The rest are then missing.
MIN_NUMERIC_SHARE = 0.9
PARSE_ERRORS = {
    "id": "an id that has lost digits; export ids as text",
    "number": "not a number or a yes/no",
    "time": "not a date or time",
}
# A window function, a subquery, or a function of the clock or the session.
NONLOCAL_SQL = re.compile(
    r"\b(over|select|now|today|age(?=\()|random|uuid\w*|gen_random_uuid|getvariable|current_\w+"
    r"|get_current_\w+|localtime\w*|transaction_timestamp)\b|\(\s*from\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class CompiledQuery:
    sql: str
    # The kind of each column by alias, with "feature" resolved to "number" or "label".
    kinds: dict[str, str]
    parses_text: bool


def build_empty_query(columns: list[ColumnSpec]) -> str:
    nulls = [f"cast(null as {SQL_TYPES[column.kind]}) as {column.alias}" for column in columns]
    return (
        f"select cast(null as bigint) as input_row, {', '.join(nulls)}, "
        "cast(null as string) as unreadable, cast(null as string) as unreadable_feature where false"
    )


def compile_query(
    warehouse: DuckDBWarehouse, table: RawTable, spec: Input, columns: list[ColumnSpec], zone: str
) -> CompiledQuery:
    """The query selects `input_row`, `columns`, `unreadable` and `unreadable_feature`.

    The last two describe the first parse error of a field or a metric, and of a feature. Events
    also have `input_part`, which is `table.part`.
    """
    mapped = {f"value_{index}": c for index, c in enumerate(columns) if c.origin is not None}
    source = _select_raw_values(warehouse, table, spec, mapped, zone)
    types = warehouse.get_column_types(f"select * from {source}")
    text_names = [name for name in mapped if casts.get_type_family(types[name]) == "text"]
    if text_names:
        texts = {name: casts.build_json_unquote(name, types[name]) for name in text_names}
        trims = ", ".join(f"{casts.build_trim(text)} as {name}" for name, text in texts.items())
        source = f"(select * replace ({trims}) from {source})"
    detector = FormatDetector(warehouse, source, spec, zone, table.uses_semicolons)

    kinds = {column.alias: column.kind for column in columns}
    expressions = {c.alias: f"cast(null as {SQL_TYPES.get(c.kind)})" for c in columns}
    error_branches = ["when row_error is not null then row_error"]
    feature_branches = ["when false then cast(null as string)"]
    for name, column in mapped.items():
        display_name = column.origin if isinstance(column.origin, str) else column.alias
        raw_column = RawColumn(name, types[name], display_name)
        kind, expressions[column.alias] = _build_cast(detector, raw_column, column.kind)
        kinds[column.alias] = kind
        if kind != "label":
            branches = feature_branches if column.is_feature else error_branches
            branches.append(_build_error_branch(raw_column, column, kind))

    parsed = ", ".join(f"{sql} as {quote_identifier(alias)}" for alias, sql in expressions.items())
    sql = (
        f"select input_row, {'uplift_part as input_part, ' * isinstance(spec, EventsInput)}"
        f"{', '.join(map(quote_identifier, expressions))}, "
        f"case {' '.join(error_branches)} end as unreadable, "
        f"case {' '.join(feature_branches)} end as unreadable_feature\n"
        f"from (select *, {parsed}\nfrom {source})"
    )
    parses_text = any(kinds[mapped[name].alias] in ("number", "time") for name in text_names)
    return CompiledQuery(sql, kinds, table.is_all_text or parses_text)


def is_row_wise(spec: Input) -> bool:
    """Whether the user's SQL gives each row a result that depends on that row alone."""
    sql = spec.model_dump_json(exclude={"file"}).replace("\\n", " ").replace("\\t", " ")
    return not NONLOCAL_SQL.search(sql)


def split_query(query: str, table: RawTable, spec: Input) -> list[str]:
    """Independent queries whose union is `query`, or none if only this process can read `table`."""
    if not (partitions := table.list_partitions()):
        return []
    if not is_row_wise(spec):
        return [query]
    offsets = itertools.accumulate((partition.row_count for partition in partitions), initial=0)
    return [
        f"select * replace (input_row + {offset} as input_row) from "
        f"({query.replace(table.sql, partition.sql)})"
        for partition, offset in zip(partitions, offsets, strict=False)
    ]


def _build_cast(detector: FormatDetector, column: RawColumn, kind: str) -> tuple[str, str]:
    """Returns the resolved kind, and the SQL that parses `column` as that kind."""
    family = casts.get_type_family(column.sql_type)
    if family == "nested" or (kind in ("feature", "number") and family in ("time", "zoned")):
        raise ConfigurationError(
            f'the column "{column.name}" holds {column.sql_type} values, which are neither numbers '
            "nor categories. Omit it (`exclude` for a pattern), or derive a number from it."
        )
    if kind == "id":
        return kind, casts.build_id_cast(column.sql, column.sql_type)
    if kind == "time":
        return kind, detector.infer_timestamp_cast(column).sql
    if kind != "label":
        cast = detector.infer_number_cast(column)
        if kind == "number" or (
            cast.parsed_share >= MIN_NUMERIC_SHARE and not detector.has_other_words(column)
        ):
            return "number", cast.sql
    return "label", casts.build_label_cast(column.sql, column.sql_type)


def _build_error_branch(raw_column: RawColumn, column: ColumnSpec, kind: str) -> str:
    """A `when` branch that describes a non-blank value that did not parse as `kind`."""
    reason = PARSE_ERRORS[kind]
    if column.kind == "feature":
        reason += "; list it under `categorical` if it is a category"
    prefix, suffix = map(quote_literal, (f'{raw_column.name} is "', f'", which is {reason}'))
    is_blank = casts.build_is_blank(raw_column.sql, raw_column.sql_type, kind)
    return (
        f"when {quote_identifier(column.alias)} is null and not {is_blank} "
        f"then {prefix} || left(cast({raw_column.sql} as varchar), 60) || {suffix}"
    )


def _select_raw_values(
    warehouse: DuckDBWarehouse,
    table: RawTable,
    spec: Input,
    mapped: dict[str, ColumnSpec],
    zone: str,
) -> str:
    """The rows that match `spec.where`, with the unparsed value of each `mapped` column."""
    row_error = ERROR_COLUMN if ERROR_COLUMN in table.types else "cast(null as varchar)"
    inner = [f"{table.row_number} as uplift_row", f"{table.part} as uplift_part"]
    inner.append(f"{row_error} as {ERROR_COLUMN}")
    outer = ["uplift_row as input_row", "uplift_part", f"{ERROR_COLUMN} as row_error"]
    expressions = {}
    for name, column in mapped.items():
        if isinstance(column.origin, RawExpression):
            inner.append(f"{column.origin.sql} as uplift_{name}")
        elif isinstance(column.origin, Expression):
            expressions[name] = column.origin.sql
        elif column.origin is not None:
            inner.append(f"{quote_identifier(column.origin)} as uplift_{name}")

    detector = FormatDetector(warehouse, table.sql, spec, zone, table.uses_semicolons)
    user_sql, text_aliases = " ".join([spec.where or "", *expressions.values()]), {}
    for index, name in enumerate(table.names):
        sql = quoted = quote_identifier(name)
        if not is_referenced(quoted[1:-1], user_sql):
            continue
        if table.is_all_text and table.types[name] == "VARCHAR":
            sql, is_number = infer_native_cast(detector, name)
            if is_number:
                text = f"case when {sql} is not null then {casts.build_trim(quoted)} end"
                text_aliases[name.lower()] = f"uplift_text_{index}"
                inner.append(f"{text} as uplift_text_{index}")
        inner.append(f"{sql} as {quoted}")
    source = f"(select {', '.join(inner)} from {table.sql})"

    for name, column in mapped.items():
        sql = expressions.get(name, f"uplift_{name}")
        if name in expressions and column.kind == "id" and text_aliases:
            # As a number, an id would lose digits.
            exact_sql = substitute_passed_columns(warehouse, sql, text_aliases)
            with suppress(WarehouseError):
                warehouse.get_column_types(f"select {exact_sql} from {source}")
                sql = exact_sql
        outer.append(f"({sql}\n) as {name}")
    where = f" where {ERROR_COLUMN} is not null or ({spec.where}\n)" if spec.where else ""
    return f"(select {', '.join(outer)} from {source}{where})"
