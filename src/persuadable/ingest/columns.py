"""Resolves an input's fields, features and metrics to the columns of its raw table."""

import fnmatch
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from persuadable.config.inputs import (
    Column,
    CustomersInput,
    EventsInput,
    ExperimentInput,
    Expression,
    Input,
    InputWithFeatures,
)
from persuadable.errors import ConfigurationError, map_all
from persuadable.ingest.casts import get_type_family
from persuadable.ingest.summary import UserColumn
from persuadable.ingest.tables import RawTable
from persuadable.text import format_names, normalise_name

MAX_FEATURES = 1_000
# Downstream models derive the cleaned values of these fields, under the fields' own names.
FIELD_ALIASES = {
    "arm": "arm_label",
    "customer_id": "raw_customer_id",
    "experiment_id": "raw_experiment_id",
    "converted": "raw_converted",
    "revenue": "raw_revenue",
    "probability": "raw_probability",
    "event_type": "event_name",
    "value_per_conversion": "customer_value_per_conversion",
    "margin": "customer_margin",
}
# A column with one of these names may mean something else, so it counts only if it is mapped.
EXPLICIT_FIELDS = ("value_per_conversion", "margin")


class RawExpression(Expression):
    """SQL over the columns as they are stored. In a user's SQL, a text file's columns are typed."""


@dataclass(frozen=True)
class ColumnSpec:
    """A column of the loaded relation."""

    # The name of the field, feature or metric.
    name: str
    alias: str
    # A raw column's name, a SQL expression, or None for a column of nulls.
    origin: Column | None
    # "id", "label", "number", "time", or "feature" to infer "number" or "label" from the data.
    kind: str

    @property
    def is_feature(self) -> bool:
        return self.alias.startswith(("feature_", "own_", "score_", "attribute_"))


def build_column_name(prefix: str, name: str) -> str:
    """A deterministic identifier that needs no quoting. Stored models depend on its format."""
    key = normalise_name(name)
    digest = hashlib.md5(key.encode()).hexdigest()[:6]
    return f"{prefix}_{re.sub(r'[^a-z0-9]', '', key)[:40]}_{digest}"


def is_referenced(column_name: str, sql: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(column_name)}(?!\w)", sql, re.IGNORECASE))


def list_null_fields(input_type: type[Input]) -> list[ColumnSpec]:
    aliases = FIELD_ALIASES | ({"revenue": "revenue"} if input_type is EventsInput else {})
    return [
        ColumnSpec(name, aliases.get(name, name), None, kind)
        for name, kind in input_type.FIELDS.items()
    ]


def resolve_fields(spec: Input, table: RawTable) -> list[ColumnSpec]:
    return map_all(
        lambda field: replace(field, origin=_resolve_origin(field.name, spec, table)),
        list_null_fields(type(spec)),
    )


def _resolve_origin(field_name: str, spec: Input, table: RawTable) -> Column | None:
    setting = f"columns.{field_name}"
    if (origin := spec.columns.get(field_name)) is not None:
        return table.require_column(origin, setting) if isinstance(origin, str) else origin
    if field_name in EXPLICIT_FIELDS:
        return None
    if field_name == "contactable" and not table.find_column(field_name):
        # Without the column everyone has consented, so a header such as "Contactable?" counts.
        names = (n for n in table.names if re.sub(r"\W", "", normalise_name(n)) == field_name)
        return next(names, None)
    has_anonymous_id = (
        "anonymous_id" in spec.FIELDS
        and field_name == "customer_id"
        and (_resolve_origin("anonymous_id", spec, table))
    )
    if field_name not in spec.REQUIRED or has_anonymous_id:
        return table.find_column(field_name)
    setting += f". Map it, as in columns: {{{field_name}: your_column}}"
    if field_name == "event_type":
        setting += """, or {event_type: {sql: "'purchase'"}} for a log of orders"""
    return table.require_column(field_name, setting)


def _require_columns(names: Iterable[str], table: RawTable, setting: str) -> list[str]:
    return list(dict.fromkeys(map_all(lambda name: table.require_column(name, setting), names)))


def _expand_patterns(
    patterns: list[str], table: RawTable, setting: str, candidates: list[str]
) -> list[str]:
    """An exact name may be any column of `table`, but a glob pattern matches only `candidates`."""

    def expand(pattern: str) -> list[str]:
        if not set(pattern) & set("*?") or table.find_column(pattern):
            return [table.require_column(pattern, setting)]
        if matches := [n for n in candidates if fnmatch.fnmatchcase(n.lower(), pattern.lower())]:
            return matches
        raise ConfigurationError(
            f'"{pattern}" under {setting} matches none of {format_names(candidates)}.'
        )

    return list(dict.fromkeys(name for names in map_all(expand, patterns) for name in names))


def resolve_features(
    spec: InputWithFeatures, table: RawTable, reserved: list[ColumnSpec]
) -> list[ColumnSpec]:
    """A glob pattern matches no raw column that one of `reserved` reads."""
    used_names = {column.origin for column in reserved if isinstance(column.origin, str)}
    user_sql = " ".join(c.origin.sql for c in reserved if isinstance(c.origin, Expression))
    candidates = [
        name
        for name in table.names
        if not (name in used_names or name.startswith("(column ") or is_referenced(name, user_sql))
    ]
    excluded, categorical, included = map_all(
        lambda item: _expand_patterns(getattr(spec, item[0]), table, *item),
        [("exclude", table.names), ("categorical", table.names), ("features", candidates)],
    )
    names = [name for name in included if name not in excluded]
    if len(names) > MAX_FEATURES:
        raise ConfigurationError(
            f"{len(names):,} features are listed, and the limit is {MAX_FEATURES:,}."
        )
    if len({normalise_name(name) for name in names}) < len(names):
        raise ConfigurationError(
            "two features differ only in case or spacing. Rename or exclude one."
        )
    kinds = {name: "label" if name in categorical else "feature" for name in names}
    return [ColumnSpec(n, build_column_name("feature", n), n, kind) for n, kind in kinds.items()]


def resolve_inherited(features: list[UserColumn], table: RawTable) -> list[ColumnSpec]:
    """The experiment's `features`, in the table of the customers to score."""

    def resolve(feature: UserColumn) -> ColumnSpec:
        origin = table.require_column(feature.name, "a feature of the experiment")
        return ColumnSpec(feature.name, feature.column_name, origin, feature.kind)

    return map_all(resolve, features)


def resolve_event_features(spec: EventsInput, table: RawTable) -> list[ColumnSpec]:
    return [
        ColumnSpec(
            name,
            f"own_{name}",
            table.require_column(origin, "features") if isinstance(origin, str) else origin,
            "number",
        )
        for name, origin in spec.features.items()
    ]


def resolve_attributes(audiences: list[str], table: RawTable) -> list[ColumnSpec]:
    """The columns that any of `audiences` may name."""
    sql = " ".join(audiences)
    families = {n: get_type_family(table.types[n]) for n in table.names if is_referenced(n, sql)}
    return [
        ColumnSpec(n, build_column_name("attribute", n), n, "time" if is_time else "feature")
        for n, family in families.items()
        for is_time in [family in ("time", "zoned")]
    ]


def resolve_exports(spec: CustomersInput, table: RawTable) -> list[ColumnSpec]:
    names = _require_columns(spec.export_columns, table, "export_columns")
    return [ColumnSpec(name, build_column_name("export", name), name, "id") for name in names]


def resolve_scores(spec: ExperimentInput, table: RawTable) -> list[ColumnSpec]:
    names = _require_columns(spec.scores, table, "scores")
    return [ColumnSpec(name, build_column_name("score", name), name, "number") for name in names]


def resolve_metrics(spec: ExperimentInput, table: RawTable) -> list[ColumnSpec]:
    """`converted` and `revenue` are fields already, and the event log can supply `orders`."""
    listed = (
        name
        for metric in spec.metrics
        for name in metric.inputs
        if normalise_name(name) not in ("converted", "revenue")
        and (name != "orders" or table.find_column(name))
    )
    names = _require_columns(listed, table, "metrics")
    return [ColumnSpec(name, build_column_name("metric", name), name, "number") for name in names]
