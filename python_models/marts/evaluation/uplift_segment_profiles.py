"""One row per arm, segment and driving feature."""

from typing import Any

import pyarrow.compute as pc

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.records import to_table
from persuadable.stats.features import FeatureSpec
from persuadable.uplift import profiles
from persuadable.uplift.tables import Driver
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    scores = dbt.ref("persuadable", "int_uplift__candidate_scores")
    population = dbt.ref("persuadable", "int_uplift__scoring_population")
    drivers = dbt.ref("persuadable", "uplift_drivers")
    catalog = dbt.ref("persuadable", "int_uplift__feature_catalog")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    scores, population = map(warehouse.to_sql, (scores, population))
    bounds = warehouse.read_records(profiles.build_bounds_query(scores), profiles.SampleBound)
    sample = warehouse.read_arrow(profiles.build_sample_query(scores, population, bounds))
    features = warehouse.read_records(catalog, FeatureSpec)

    def build(reader: CampaignReader) -> Any:
        rows = profiles.compute_segment_profiles(
            sample.filter(pc.field("campaign") == reader.settings.name),
            reader.read_records(drivers, Driver),
            features,
        )
        return to_table(rows, profiles.SegmentProfile)

    return map_campaigns(warehouse, settings, build)
