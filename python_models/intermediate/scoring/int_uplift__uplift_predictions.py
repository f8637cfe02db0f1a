"""One row per campaign, customer in its audience and treated arm, scored in batches."""

import functools
from typing import Any

from persuadable.dbt_runtime.campaigns import list_readers
from persuadable.dbt_runtime.decorator import compute_if_changed, dbt_model
from persuadable.store.choice import SelectedModel
from persuadable.uplift import scoring
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    models = dbt.ref("persuadable", "int_uplift__uplift_model")
    population = dbt.ref("persuadable", "int_uplift__scoring_population")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    versions = {m.campaign: m.version for m in warehouse.read_records(models, SelectedModel)}
    readers = list_readers(warehouse, settings)
    if not (scored := [(r.settings, v) for r in readers if (v := versions.get(r.settings.name))]):
        return scoring.PREDICTION_SCHEMA.empty_table()
    counts = warehouse.read_arrow(
        "select audience_mask, count(*) as customer_count "
        f"from ({warehouse.to_sql(population)}) group by audience_mask"
    )
    condition = scoring.build_sample_condition([campaign for campaign, _ in scored], counts)
    sample, checksum = warehouse.read_sample(population, condition)

    def score() -> Any:
        scorers = [scoring.create_scorer(campaign, version, sample) for campaign, version in scored]
        score_batch = functools.partial(scoring.apply_scorers, scorers)
        return warehouse.map_batches(population, score_batch, scoring.PREDICTION_SCHEMA)

    fits = [(campaign.name, campaign.number, version.served_fit) for campaign, version in scored]
    return compute_if_changed(dbt, warehouse, score, values=f"{checksum} {fits}")
