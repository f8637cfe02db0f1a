"""Describes each column of a file by its first rows, and finds columns by their descriptions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pyarrow as pa

from persuadable.ingest import casts
from persuadable.ingest.rows import ERROR_COLUMN
from persuadable.ingest.tables import RawTable
from persuadable.sql import quote_identifier, quote_literal
from persuadable.warehouse.duckdb import DuckDBWarehouse

MAX_CELLS = 20_000_000
MAX_LABELS = 200
MIN_PARSED_SHARE = 0.9
SAMPLE_TABLE = "sample_rows"
TIME_WORDS = r"\b(time|timestamp|tstamp|ts|date|datetime|dt|day|at|on)\b"
# Of a column that was known before the rows' own time.
PAST_WORDS = r"\b(prior|past|prev|previous|pre|last|before|history|lifetime|ever|first)\b"


@dataclass(frozen=True)
class Column:
    name: str
    # Of the rows that have a value.
    value_count: int
    distinct_count: int
    # The most frequent values, in that order.
    labels: list[str]
    is_number: bool
    is_integer: bool
    is_binary: bool
    has_negatives: bool
    has_spaces: bool
    is_time: bool
    # Whether its dates read differently with the day first and with the month first.
    has_ambiguous_dates: bool

    @property
    def words(self) -> str:
        return split_words(self.name)

    @property
    def can_be_id(self) -> bool:
        is_amount = self.is_number and not self.is_integer
        return not (is_amount or self.is_time or self.is_binary)

    def has_name(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))


def split_words(name: str) -> str:
    """Both InvoiceNo and invoice_no give `invoice no`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _count_values(warehouse: DuckDBWarehouse, name: str) -> pa.Table:
    """One row: the column's counts, its most frequent values, and a sample of its values."""
    quoted = quote_identifier(name)
    text = casts.build_label_cast(casts.build_trim(quoted), "VARCHAR")
    return warehouse.read_arrow(
        f"""
        select
            {quote_literal(name)} as name,
            coalesce(sum(row_count), 0)::bigint as value_count,
            count(*) as distinct_count,
            min_by(value, (-row_count, value), {MAX_LABELS}) as labels,
            min_by(value, hash(value), {MAX_LABELS}) as sample
        from (select {text} as value, count(*) as row_count from {SAMPLE_TABLE} group by 1)
        where value is not null
        """
    )


def _build_parse_query(counts: str) -> str:
    number = ", ".join(casts.build_number_cast("value", "VARCHAR", mark) for mark in ".,")
    day_first, month_first = (
        casts.build_timestamp_cast("value", "VARCHAR", order, "UTC")
        for order in ("day_first", "month_first")
    )
    return f"""
        select
            name,
            count(x) > {MIN_PARSED_SHARE} * count(*) as is_number,
            count(x) > 0 and bool_and(x = round(x)) as is_integer,
            count(x) = count(*) and bool_and(x in (0, 1)) as is_binary,
            coalesce(min(x) < 0, false) as has_negatives,
            bool_or(contains(value, ' ')) as has_spaces,
            count(*) filter (year(coalesce(one, other)) between 1990 and 2100)
                > {MIN_PARSED_SHARE} * count(*) as is_time,
            count(one) = count(other) and count(*) filter (one <> other) > 0 as has_ambiguous_dates
        from (
            select *, coalesce({number}) as x, {day_first} as one, {month_first} as other
            from (select name, unnest(sample) as value from {counts})
            where not {casts.build_is_blank("value", "VARCHAR", "number")}
        )
        group by name
    """


def describe_columns(warehouse: DuckDBWarehouse, table: RawTable) -> list[Column]:
    """Leaves the sampled rows in `SAMPLE_TABLE`. Nested and empty columns are left out."""
    families = {name: casts.get_type_family(table.types[name]) for name in table.names}
    if not (names := [name for name in families if families[name] != "nested"]):
        return []
    condition = f"{ERROR_COLUMN} is null" if ERROR_COLUMN in table.types else "true"
    limit = MAX_CELLS // len(table.names)
    warehouse.replace(SAMPLE_TABLE, f"from {table.sql} where {condition} limit {limit}")
    warehouse.replace("counts", pa.concat_tables(_count_values(warehouse, n) for n in names))
    query = f"from counts join ({_build_parse_query('counts')}) using (name) order by counts.rowid"
    return [
        # Many an id or an amount would pass for a Unix time.
        replace(each, is_time=False)
        if each.is_number and not each.has_name(TIME_WORDS)
        else replace(each, is_time=each.is_time or families[each.name] in ("time", "zoned"))
        for each in warehouse.read_records(query, Column)
    ]


def find_columns(columns: Iterable[Column], *patterns: str) -> list[Column]:
    """The columns whose names match the first of `patterns` that any does."""
    columns = list(columns)
    matches = ([each for each in columns if each.has_name(pattern)] for pattern in patterns)
    return next(filter(None, matches), [])


def find_column(columns: Iterable[Column], *patterns: str) -> Column | None:
    return next(iter(find_columns(columns, *patterns)), None)


def find_customer_id(columns: list[Column]) -> Column | None:
    """By its name, or else the one column of many codes."""
    candidates = [each for each in columns if each.can_be_id]
    people = "customer|cust|user|member|subscriber|buyer|shopper|recipient|person|player|reader"
    suffix = " ?(id|uuid|guid|key|no|nr|number|num|ref|code|hash)"
    named = find_column(
        candidates,
        rf"\b({people}){suffix}$",
        rf"\b(client|contact|account|profile|household|lead|visitor){suffix}$",
        rf"^({people}|client|uid|uuid|guid|distinct id|unique id)$",
    )
    # In a log, such a column would identify the row.
    has_many = (each for each in candidates if 10 * each.distinct_count > each.value_count)
    if named := named or find_column(has_many, r"^id$", r"^e ?mail( address)?$"):
        return named
    codes = [
        each
        for each in candidates
        if each.distinct_count > MAX_LABELS
        and not each.has_spaces
        and not each.has_name(r"order|invoice|event|session|product|item|sku|url|page|zip|post")
        and (not each.is_number or each.distinct_count == each.value_count or each.has_name("id$"))
    ]
    return codes[0] if len(codes) == 1 else None


def find_time(columns: list[Column], preferred: str, avoided: str) -> Column | None:
    """The time column with the most distinct values, among those that its name favours."""
    avoided += rf"|{PAST_WORDS}|birth|dob|sign ?up|signed|join|regist|since|updat|load|ingest"
    times = [each for each in columns if each.is_time and not each.has_name(avoided)]
    return max(find_columns(times, preferred, ""), key=lambda c: c.distinct_count, default=None)
