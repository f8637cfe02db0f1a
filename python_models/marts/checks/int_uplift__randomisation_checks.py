"""One row per experiment and result of sample_ratio, covariate_balance and outcome_leak."""

from typing import Any

from persuadable.checks.randomisation import ExperimentCheckResult, check_randomisation
from persuadable.checks.results import CheckThreshold
from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.balance import FeatureBalance
from persuadable.experiment.ramp import HourTotals
from persuadable.experiment.totals import ArmTotals
from persuadable.records import to_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    arm_totals = dbt.ref("persuadable", "int_uplift__arm_totals")
    balance = dbt.ref("persuadable", "uplift_balance")
    thresholds = dbt.ref("persuadable", "int_uplift__check_thresholds")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    check_thresholds = warehouse.read_records(thresholds, CheckThreshold)

    def build(reader: CampaignReader) -> Any:
        results = check_randomisation(
            reader.read_records(arm_totals, ArmTotals, "grain = 'arm'"),
            reader.read_records(arm_totals, HourTotals, "grain = 'hour'"),
            reader.read_records(balance, FeatureBalance),
            check_thresholds,
        )
        return to_table(results, ExperimentCheckResult).drop_columns("scope")

    return map_campaigns(warehouse, settings, build)
