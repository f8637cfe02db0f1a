"""One row per experiment and feature: how far the arms differ before treatment."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.balance import BinCounts, FeatureBalance, compute_balance
from persuadable.experiment.totals import ArmTotals
from persuadable.records import to_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    bin_aggregates = dbt.ref("persuadable", "int_uplift__bin_aggregates")
    arm_totals = dbt.ref("persuadable", "int_uplift__arm_totals")
    settings = dbt.ref("persuadable", "stg_uplift__settings")

    def build(reader: CampaignReader) -> Any:
        balance = compute_balance(
            reader.read_records(bin_aggregates, BinCounts),
            reader.read_records(arm_totals, ArmTotals, "grain = 'arm'"),
        )
        return to_table(balance, FeatureBalance)

    return map_campaigns(warehouse, settings, build)
