"""Infers the decimal mark and the date order of a text column. An ambiguous column is an error."""

from collections.abc import Callable
from dataclasses import dataclass

from persuadable.config.inputs import Input
from persuadable.errors import InputError
from persuadable.ingest import casts
from persuadable.warehouse.duckdb import DuckDBWarehouse

SAMPLE_ROWS = 20_000
# ISO dates and integers parse identically under every option, so they cannot break a tie.
UNAMBIGUOUS_PATTERN = r"^\d{4}-|^\d+$"

# Takes a SQL expression and an option, and returns the SQL that parses it under that option.
type CastBuilder = Callable[[str, str], str]


@dataclass(frozen=True)
class RawColumn:
    # An expression over `FormatDetector.source`.
    sql: str
    sql_type: str
    # For messages.
    name: str


@dataclass(frozen=True)
class Cast:
    sql: str
    # The share of the non-blank values that `sql` parses, or 1 when all are blank.
    parsed_share: float = 1.0


@dataclass(frozen=True)
class ParseCounts:
    """How many values parse under the first and the second of two options."""

    total_count: int
    first_count: int
    second_count: int
    # A value that the two options parse differently.
    ambiguous_value: str | None


@dataclass(frozen=True)
class FormatDetector:
    warehouse: DuckDBWarehouse
    # The SQL of a relation.
    source: str
    spec: Input
    zone: str
    uses_semicolons: bool

    def infer_number_cast(self, column: RawColumn) -> Cast:
        return self._choose_cast(
            column,
            lambda sql, mark: casts.build_number_cast(sql, column.sql_type, mark),
            (self.spec.decimal or ".", self.spec.decimal or ","),
            # The comma of 1,234 separates thousands, unless semicolons suggest a decimal comma.
            'decimal: "," or decimal: "."' if self.uses_semicolons else None,
        )

    def has_other_words(self, column: RawColumn) -> bool:
        """Whether the values are words, and not all a yes or a no, as in a column of F and M."""
        if casts.get_type_family(column.sql_type) != "text":
            return False
        values = self._select_values(column)
        has_digit = "regexp_matches(raw_value, '\\d')"
        if self.warehouse.has_rows(f"from ({values} limit {SAMPLE_ROWS}) where {has_digit}"):
            return False
        number = casts.build_number_cast("raw_value", column.sql_type, ".")
        return self.warehouse.has_rows(f"from ({values}) where ({number}) is null")

    def _select_values(self, column: RawColumn) -> str:
        return (
            f"select raw_value from (select {column.sql} as raw_value from {self.source}) "
            f"where not {casts.build_is_blank('raw_value', column.sql_type, 'number')}"
        )

    def infer_timestamp_cast(self, column: RawColumn) -> Cast:
        return self._choose_cast(
            column,
            lambda sql, order: casts.build_timestamp_cast(sql, column.sql_type, order, self.zone),
            (self.spec.date_order or "day_first", self.spec.date_order or "month_first"),
            "date_order: day_first or date_order: month_first",
        )

    def _choose_cast(
        self, column: RawColumn, build_cast: CastBuilder, options: tuple[str, str], hint: str | None
    ) -> Cast:
        """Chooses the option that parses more values.

        A tie that changes a value raises an error that suggests `hint`. Without a `hint`, the first
        option wins a tie.
        """
        if casts.get_type_family(column.sql_type) != "text":
            return Cast(build_cast(column.sql, options[0]))
        values = self._select_values(column)
        counts = sample = self._count_parsed(build_cast, options, f"{values} limit {SAMPLE_ROWS}")
        is_tied = 0 < sample.first_count == sample.second_count and options[0] != options[1]
        if hint and is_tied and sample.total_count == SAMPLE_ROWS:
            values += f" and not regexp_matches(raw_value, '{UNAMBIGUOUS_PATTERN}')"
            counts = self._count_parsed(build_cast, options, values)
        is_ambiguous = counts.ambiguous_value is not None
        if hint and is_ambiguous and counts.first_count == counts.second_count:
            raise InputError(
                f'"{counts.ambiguous_value}" in column "{column.name}" is ambiguous, and no other '
                f"value determines the format. Set {hint} on this input."
            )
        sql = build_cast(column.sql, options[counts.second_count > counts.first_count])
        if not sample.total_count:
            return Cast(sql)
        return Cast(sql, max(sample.first_count, sample.second_count) / sample.total_count)

    def _count_parsed(
        self, build_cast: CastBuilder, options: tuple[str, str], values: str
    ) -> ParseCounts:
        first, second = (build_cast("raw_value", option) for option in options)
        return self.warehouse.read_record(
            "select coalesce(sum(row_count), 0)::bigint as total_count, "
            "coalesce(sum(row_count) filter (first_value is not null), 0)::bigint as first_count, "
            "coalesce(sum(row_count) filter (second_value is not null), 0)::bigint "
            "as second_count, "
            "min(raw_value) filter (first_value <> second_value) as ambiguous_value "
            f"from (select raw_value, count(*) as row_count, {first} as first_value, "
            f"{second} as second_value from ({values}) group by raw_value)",
            ParseCounts,
        )
