"""One row per experiment, treated arm, feature and bin, for the primary metric."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.breakdowns import build_subgroups_table
from persuadable.experiment.metrics import ResolvedMetric
from persuadable.experiment.verdict import ExperimentPlan
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    bin_aggregates = dbt.ref("persuadable", "int_uplift__bin_aggregates")
    plan = dbt.ref("persuadable", "int_uplift__readout_plan")
    experiments = dbt.ref("persuadable", "int_uplift__experiments")
    settings = dbt.ref("persuadable", "stg_uplift__settings")

    def build(reader: CampaignReader) -> Any:
        return build_subgroups_table(
            reader.read_arrow(bin_aggregates),
            reader.read_records(plan, ResolvedMetric, "metric is not null"),
            reader.read_records(experiments, ExperimentPlan),
        )

    return map_campaigns(warehouse, settings, build)
