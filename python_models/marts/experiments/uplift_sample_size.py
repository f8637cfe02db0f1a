"""One row if uplift_power is set: the customers that such a test needs."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import read_settings
from persuadable.experiment.sample_size import SampleSize, plan_sample_size
from persuadable.records import to_table
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    return to_table(plan_sample_size(read_settings(warehouse, settings).power), SampleSize)
