"""Checks the settings against the loaded inputs and the stored state, before any slow step."""

from collections.abc import Iterator, Mapping

from persuadable.config.campaigns import Campaign, list_campaigns
from persuadable.config.settings import Settings
from persuadable.errors import ErrorList
from persuadable.experiment.metrics import DEFAULT_METRICS, check_primary_metric, find_covariates
from persuadable.ingest.summary import InputSummary, LoadedInput, UserColumn
from persuadable.store.choice import load_pinned_version
from persuadable.store.registry import ModelRegistry
from persuadable.store.state import select_rows
from persuadable.text import format_names
from persuadable.uplift.training import check_estimator
from persuadable.warehouse.protocol import Warehouse

# The columns of `uplift_contacts`.
CONTACT_COLUMNS = {
    *("customer_id", "arm", "uplift", "expected_profit", "cost", "is_exploration", "reasons"),
    *("release_id", "as_of", "dataset", "campaign", "is_latest"),
}


def check_inputs(
    settings: Settings, inputs: Mapping[str, LoadedInput], summary: InputSummary
) -> Iterator[str]:
    """Yields a message for each setting that `inputs` cannot support."""
    logs_revenue = summary.is_experiment_joinable and "revenue" in inputs["events"].fields
    if summary.has_experiment and not (summary.experiment_has_revenue or logs_revenue):
        for campaign in list_campaigns(settings):
            if campaign.outcome == "revenue":
                yield (
                    f"{campaign.format_setting('outcome')} is revenue, so map "
                    "uplift_experiment.columns.revenue."
                )
    if summary.lists_row_numbers and settings.suppressions:
        yield (
            "uplift_suppressions cannot be applied, because uplift_experiment has no customer ids. "
            "Map them, as in uplift_experiment.columns: {customer_id: your_column}."
        )
    has_ids = summary.experiment_has_customer_id or not summary.has_experiment
    if inputs["customers"].features and not has_ids:
        yield (
            "uplift_customers: its features cannot be joined to an experiment that has no ids. "
            "Map uplift_experiment.columns.customer_id, or remove `features` here."
        )
    if taken := CONTACT_COLUMNS & {each.name.lower() for each in inputs["customers"].exports}:
        yield (
            "uplift_customers.export_columns: the contact files already have the columns "
            f"{format_names(sorted(taken))}. Rename yours."
        )


def check_model_settings(
    errors: ErrorList,
    warehouse: Warehouse,
    campaign: Campaign,
    dataset: str,
    columns: list[UserColumn] | None,
) -> None:
    """Adds to `errors`. `columns` holds every feature, or is None if some failed to load."""
    design = campaign.design
    with errors.collect():
        check_primary_metric(design, [*DEFAULT_METRICS, *(each.name for each in design.metrics)])
    if columns is not None:
        with errors.collect():
            find_covariates(design.covariate, [c.name for c in columns if c.kind == "number"])
    with errors.collect():
        check_estimator(campaign)
    if campaign.pin:
        models, releases = (select_rows(warehouse, name) for name in ("models", "releases"))
        with errors.collect():
            registry = ModelRegistry(warehouse, models, releases, dataset, campaign.name)
            load_pinned_version(registry, campaign.pin)
