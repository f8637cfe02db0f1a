"""One row per sent list: promised beside delivered."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.targeting.ledger import MeasureSums, SentArm, build_ledger_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    aggregates = dbt.ref("persuadable", "int_uplift__send_aggregates")
    settings = dbt.ref("persuadable", "stg_uplift__settings")

    def build(reader: CampaignReader) -> Any:
        return build_ledger_table(
            reader.read_records(aggregates, SentArm, "grain = 'arm' and is_sent_list"),
            reader.read_records(aggregates, MeasureSums, "grain = 'measure' and is_sent_list"),
        )

    return map_campaigns(warehouse, settings, build)
