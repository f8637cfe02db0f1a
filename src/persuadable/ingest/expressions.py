"""Prepares a text file's columns for the user's SQL."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from persuadable.ingest import casts
from persuadable.ingest.formats import FormatDetector, RawColumn
from persuadable.sql import quote_identifier, quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse

# Their arguments become part of the result, as text.
TEXT_FUNCTIONS = {
    *("||", "concat", "concat_ws", "md5", "sha256", "lower", "upper", "trim", "ltrim", "rtrim"),
    "replace",
}
# Only the first argument does.
SLICING_FUNCTIONS = {
    *("split_part", "left", "right", "substr", "substring", "lpad", "rpad", "nullif"),
    *("regexp_extract", "regexp_replace"),
}


def infer_native_cast(detector: FormatDetector, name: str) -> tuple[str, bool]:
    """SQL that types a text column, as `price * 2` needs, and whether it gives a number."""
    text = casts.build_trim(quote_identifier(name))
    column = RawColumn(text, "VARCHAR", name)
    is_blank = casts.build_is_blank(text, "VARCHAR", "number")

    def is_always_true(condition: str) -> bool:
        violations = f"select 1 from {detector.source} where not {is_blank} and not ({condition})"
        return not detector.warehouse.has_rows(violations)

    if is_always_true(f"regexp_full_match({text}, '0|-?[1-9]\\d{{0,17}}')"):
        return f"try_cast({text} as bigint)", True
    if is_always_true(f"lower({text}) in ('true', 'false')"):
        return f"try_cast({text} as boolean)", False
    # Words such as "yes" and codes such as 007 stay text.
    if is_always_true(f"not regexp_full_match({text}, '\\pL+|0\\d+|\\d{{19,}}')"):
        number = detector.infer_number_cast(column).sql
        if is_always_true(f"{number} is not null"):
            return number, True
        timestamp = detector.infer_timestamp_cast(column).sql
        if is_always_true(f"{timestamp} is not null"):
            return f"timezone({quote_literal(detector.zone)}, timezone('UTC', {timestamp}))", False
    return f"nullif({text}, '')", False


def _list_value_operands(node: Any) -> list[Any]:
    """The children of a node of DuckDB's syntax tree that its result consists of."""
    arguments = [argument["expression"] for argument in node.get("arguments", [])]
    match node["type"], node.get("function_name"):
        case "OPERATOR_COALESCE", _:
            return node["children"]
        case "CASE_EXPR", _:
            return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
        case "OPERATOR_CAST", _ if node["type_expr"]["type_name"].lower() in casts.TEXT_TYPES:
            return [node["child"]]
        case "FUNCTION", "if":
            return arguments[1:]
        case "FUNCTION", "nullif" if arguments[1].get("literal", {}).get("kind") != "STRING":
            return []
        case "FUNCTION", name if name in TEXT_FUNCTIONS | SLICING_FUNCTIONS:
            return arguments if name in TEXT_FUNCTIONS else arguments[:1]
    return []


def _iter_value_references(node: Any) -> Iterator[Any]:
    if node["type"] == "COLUMN_REF":
        yield node
    for operand in _list_value_operands(node):
        yield from _iter_value_references(operand)


def substitute_passed_columns(
    warehouse: DuckDBWarehouse, expression: str, substitutes: Mapping[str, str]
) -> str:
    """Renames columns where `expression` only passes them on, and not where it computes with them.

    The keys of `substitutes` are lower-case column names.
    """

    def call_parser(function: str, text: str) -> str:
        return warehouse.read_value(f"select {function}({quote_literal(text)}) as result", "result")

    tree = json.loads(call_parser("json_serialize_sql", f"select ({expression}\n)"))
    if tree["error"]:
        return expression
    for node in _iter_value_references(tree["statements"][0]["node"]["select_list"][0]):
        name, *fields = node["column_names"]
        node["column_names"] = [substitutes.get(name.lower(), name), *fields]
    return call_parser("json_deserialize_sql", json.dumps(tree)).removeprefix("SELECT ")
