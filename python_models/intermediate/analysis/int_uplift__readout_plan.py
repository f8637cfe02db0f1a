"""One row per campaign and metric, and one per feature and bin. One sample chooses both."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from persuadable.dbt_runtime.campaigns import CampaignReader, map_campaigns
from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.experiment.metrics import OutcomeSources, ResolvedMetric, resolve_metrics
from persuadable.operations.loading import LoadResult
from persuadable.records import to_table
from persuadable.stats.bins import Bin, compute_experiment_bins
from persuadable.stats.features import FeatureSpec, restrict_catalog
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    inputs = dbt.ref("persuadable", "int_uplift__inputs")
    coverage = dbt.ref("persuadable", "int_uplift__event_coverage")
    catalog = dbt.ref("persuadable", "int_uplift__feature_catalog")
    examples = dbt.ref("persuadable", "int_uplift__experiment_examples")
    query = f"select * from ({warehouse.to_sql(inputs)}), ({warehouse.to_sql(coverage)})"
    sources = warehouse.read_record(query, OutcomeSources)
    metric_columns = {
        each.name: each.column_name for each in warehouse.read_record(inputs, LoadResult).metrics
    }
    features = warehouse.read_records(catalog, FeatureSpec)
    sample = warehouse.read_arrow(warehouse.filter(examples, "is_in_bin_sample"))

    def build(reader: CampaignReader) -> Any:
        metrics = resolve_metrics(
            reader.settings,
            sources,
            metric_columns,
            restrict_catalog(features, reader.settings.name),
            sample.filter(pc.field("campaign") == reader.settings.name),
        )
        return to_table(metrics, ResolvedMetric)

    bins = to_table(compute_experiment_bins(features, sample), Bin)
    tables = [map_campaigns(warehouse, settings, build), bins]
    return pa.concat_tables(tables, promote_options="default")
