"""One row per experiment, treated arm and metric."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.costs import RecordedCost
from persuadable.experiment.metrics import ResolvedMetric
from persuadable.experiment.readout import ValidityCheck, build_results_table
from persuadable.experiment.totals import ArmTotals
from persuadable.experiment.verdict import ExperimentPlan
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    aggregates = dbt.ref("persuadable", "int_uplift__metric_aggregates")
    arm_totals = dbt.ref("persuadable", "int_uplift__arm_totals")
    plan = dbt.ref("persuadable", "int_uplift__readout_plan")
    experiments = dbt.ref("persuadable", "int_uplift__experiments")
    randomisation_checks = dbt.ref("persuadable", "int_uplift__randomisation_checks")
    input_checks = dbt.ref("persuadable", "int_uplift__input_checks")
    ledger = dbt.ref("persuadable", "int_uplift__send_aggregates")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    checks = warehouse.read_records(randomisation_checks, ValidityCheck)
    checks += warehouse.read_records(
        warehouse.filter(input_checks, "affects_validity"), ValidityCheck
    )

    def build(reader: CampaignReader) -> Any:
        return build_results_table(
            reader.read_arrow(aggregates, "grain = 'bucket'"),
            reader.read_records(arm_totals, ArmTotals, "grain = 'arm'"),
            reader.read_records(plan, ResolvedMetric, "metric is not null"),
            reader.read_records(experiments, ExperimentPlan),
            checks,
            reader.read_records(ledger, RecordedCost, "grain = 'arm' and is_sent_list"),
            reader.settings,
        )

    return map_campaigns(warehouse, settings, build)
