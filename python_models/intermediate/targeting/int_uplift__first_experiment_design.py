"""One row for a shop without an experiment: the size of its first one."""

from typing import Any

from persuadable.dbt_runtime.campaigns import CampaignReader, list_readers, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.records import to_table
from persuadable.targeting.first_experiment import (
    EligiblePopulation,
    FirstExperimentDesign,
    design_first_experiment,
)
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    population = dbt.ref("persuadable", "int_uplift__scoring_population")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    # Without a log there are no event features, and the pool is empty.
    revenue = "revenue_7d" if "revenue_7d" in warehouse.list_columns(population) else "0"
    pool = warehouse.read_record(
        "select count(*) as customer_count, "
        "avg(cast(has_just_ordered as int)) as weekly_buying_rate, "
        f"avg({revenue}) as weekly_revenue "
        f"from ({warehouse.filter(population, 'is_in_first_experiment_pool')})",
        EligiblePopulation,
    )
    campaigns = (reader.settings for reader in list_readers(warehouse, settings))
    first_number = next((campaign.number for campaign in campaigns if campaign.has_list), None)

    def build(reader: CampaignReader) -> Any:
        is_first = reader.settings.number == first_number
        design = design_first_experiment(pool, reader.settings) if is_first else []
        return to_table(design, FirstExperimentDesign)

    return map_campaigns(warehouse, settings, build)
