"""Compiles each campaign's `audience` to SQL over the package's column names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from persuadable.config.campaigns import Campaign
from persuadable.errors import ConfigurationError
from persuadable.ingest.query import SQL_TYPES
from persuadable.ingest.summary import UserColumn
from persuadable.text import format_names, normalise_name
from persuadable.warehouse.protocol import Warehouse, WarehouseError

# A string literal, a quoted name, or a bare name that is not a function's.
TOKEN = re.compile(r"""'(?:[^']|'')*'|"((?:[^"]|"")*)"|`([^`]*)`|\b([^\W\d]\w*)\b(?!\s*\()""")


@dataclass(frozen=True)
class Audience:
    campaign_number: int
    condition: str


def _substitute_names(sql: str, columns: Sequence[UserColumn]) -> str:
    names = {normalise_name(column.name): column.column_name for column in columns}

    def substitute(match: re.Match[str]) -> str:
        name = next(filter(None, match.groups()), None)
        return names.get(normalise_name(name.replace('""', '"')), match[0]) if name else match[0]

    return TOKEN.sub(substitute, sql)


def compile_audience(
    warehouse: Warehouse, campaign: Campaign, columns: Sequence[UserColumn]
) -> Audience:
    """Tries the condition on one row of nulls, which has just `columns`."""
    types = {column.column_name: SQL_TYPES[column.kind] for column in columns}
    row = ", ".join(f"cast(null as {kind}) as {name}" for name, kind in types.items())
    condition = _substitute_names(campaign.audience or "true", columns)
    try:
        warehouse.read_arrow(f"select 1 as one from (select {row}) where ({condition}\n)")
    except WarehouseError as error:
        raise ConfigurationError(
            f"{campaign.format_setting('audience')} is not valid SQL: "
            f"{str(error).splitlines()[0]} It may use the features and the columns of "
            f"uplift_customers, such as {format_names([each.name for each in columns])}."
        ) from None
    return Audience(campaign.number, condition)
