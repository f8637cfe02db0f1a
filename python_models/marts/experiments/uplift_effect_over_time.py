"""One row per experiment, treated arm, metric and day of assignment."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.breakdowns import build_effect_over_time_table
from persuadable.experiment.verdict import ExperimentPlan
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    aggregates = dbt.ref("persuadable", "int_uplift__metric_aggregates")
    experiments = dbt.ref("persuadable", "int_uplift__experiments")
    settings = dbt.ref("persuadable", "stg_uplift__settings")

    def build(reader: CampaignReader) -> Any:
        return build_effect_over_time_table(
            reader.read_arrow(aggregates, "grain = 'hour'"),
            reader.read_records(experiments, ExperimentPlan),
            reader.settings.timezone,
        )

    return map_campaigns(warehouse, settings, build)
