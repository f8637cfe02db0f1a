"""Lets a Python model do its work for one campaign at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from persuadable.config.campaigns import Campaign, list_campaigns
from persuadable.dbt_runtime.settings import read_settings
from persuadable.sql import quote_literal
from persuadable.warehouse.protocol import Query, Warehouse


@dataclass(frozen=True)
class CampaignReader:
    """Reads one campaign's rows of the models that have the column `campaign`."""

    warehouse: Warehouse
    settings: Campaign

    def select(self, query: Query, condition: str | None = None) -> Query:
        conditions = [condition] if condition else []
        if self.settings.campaigns:
            conditions.append(f"campaign = {quote_literal(self.settings.name)}")
        # Spark reads a whole table without a job.
        return self.warehouse.filter(query, " and ".join(conditions)) if conditions else query

    def read_arrow(self, query: Query, condition: str | None = None) -> pa.Table:
        return self.warehouse.read_arrow(self.select(query, condition))

    def read_records[Record](
        self, query: Query, record_type: type[Record], condition: str | None = None
    ) -> list[Record]:
        return self.warehouse.read_records(self.select(query, condition), record_type)

    def read_record[Record](self, query: Query, record_type: type[Record]) -> Record:
        return self.warehouse.read_record(self.select(query), record_type)


def list_readers(warehouse: Warehouse, settings: Query) -> list[CampaignReader]:
    campaigns = list_campaigns(read_settings(warehouse, settings))
    return [CampaignReader(warehouse, campaign) for campaign in campaigns]


def map_campaigns(
    warehouse: Warehouse, settings: Query, function: Callable[[CampaignReader], pa.Table]
) -> pa.Table:
    """Concatenates the results of `function`, with `campaign` as their last column."""
    tables = []
    for reader in list_readers(warehouse, settings):
        table = function(reader)
        names = pa.repeat(reader.settings.name, table.num_rows)
        tables.append(table.append_column("campaign", names))
    return pa.concat_tables(tables)
