"""Loads the inputs, leaves erased customers out, and applies opt-outs to the published lists."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from persuadable.config.campaigns import list_campaigns
from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError, ErrorList, InputError, PersuadableError
from persuadable.ingest.audiences import Audience, compile_audience
from persuadable.ingest.copies import drop_copy_record
from persuadable.ingest.files import get_file_version
from persuadable.ingest.loader import InputLoader
from persuadable.ingest.summary import InputSummary, LoadedInput, UserColumn, summarise_inputs
from persuadable.operations.retraction import retract_opt_outs
from persuadable.operations.validation import check_inputs, check_model_settings
from persuadable.operations.workspace import Workspace
from persuadable.store.datasets import derive_dataset_name, list_related_datasets
from persuadable.store.erasures import build_erased_condition
from persuadable.store.state import read_column
from persuadable.text import format_names
from persuadable.warehouse.protocol import Warehouse

FEATURE_WINDOWS = (7, 28, 84)


@dataclass(frozen=True)
class FileVersion:
    path: str
    version: str


@dataclass(frozen=True)
class PartVersion:
    input_part: str
    version: str


@dataclass(frozen=True)
class FeatureDefinition:
    stem: str
    shortest_window: int


@dataclass(frozen=True)
class LoadResult(InputSummary):
    dataset: str
    # The data sets whose ids may stand for this one's customers, itself included.
    related_datasets: list[str]
    features: list[UserColumn]
    metrics: list[UserColumn]
    exports: list[UserColumn]
    audiences: list[Audience]
    # The files that the models read in place.
    file_versions: list[FileVersion]
    event_parts: list[PartVersion]
    events_cast_fingerprint: str
    # An erasure deletes rows from the incremental models, so it invalidates them.
    erasure_count: int
    # Of the settings. `int_uplift__arms` raises them, together with its own.
    errors: list[str]


def _select_opt_outs(warehouse: Warehouse, inputs: Mapping[str, LoadedInput]) -> list[str]:
    """The rule of `int_uplift__opt_outs`, which cannot build while an input is missing."""
    conditions = {}
    if (loaded := inputs.get("suppressions")) and loaded.location:
        conditions[loaded.table] = "true"
    if (loaded := inputs.get("customers")) and "contactable" in loaded.fields:
        conditions[loaded.table] = "contactable is distinct from 1"
    return [
        f"select raw_customer_id as id from {warehouse.qualify(table)} where {condition}"
        for table, condition in conditions.items()
    ]


def _load_consent(loader: InputLoader) -> dict[str, LoadedInput]:
    """Whichever of the two sources of opt-outs can be read."""
    inputs = {}
    with suppress(PersuadableError):
        inputs["suppressions"] = loader.load_suppressions()
    with suppress(PersuadableError):
        inputs["customers"] = loader.load_contactable()
    return inputs


def _build_erased_event_condition(warehouse: Warehouse, query: str) -> str | None:
    """Also selects the anonymous events of each device that an erased customer used."""
    condition = build_erased_condition(warehouse, query, "coalesce(raw_customer_id, anonymous_id)")
    devices = f"select anonymous_id from ({query}) where {condition}"
    is_linked = f"coalesce(raw_customer_id is null and anonymous_id in ({devices}), false)"
    return condition and f"{condition} or {is_linked}"


def _exclude_erased(warehouse: Warehouse, name: str, loaded: LoadedInput) -> LoadedInput:
    # Without ids, a row's number is the id that its scores were published under.
    has_ids = "customer_id" in loaded.fields
    query = f"select * from {warehouse.qualify(loaded.table)}" if loaded.is_copy else loaded.query
    id_expression = "raw_customer_id" if has_ids else "cast(input_row as string)"
    if "anonymous_id" in loaded.fields:
        condition = _build_erased_event_condition(warehouse, query)
    else:
        condition = build_erased_condition(warehouse, query, id_expression)
    if not condition:
        return loaded
    if name == "suppressions":
        # A readable row stays, since it also suppresses the id's other spellings.
        condition += " and unreadable is not null"
    if loaded.is_copy:
        drop_copy_record(warehouse, name)
        warehouse.delete(loaded.table, condition)
    else:
        filtered = f"select * from ({query}) where not ({condition})"
        warehouse.ingest(loaded.table, filtered, list, must_copy=False)
    # Which of a part's rows are left out now depends on the other parts.
    return replace(loaded, part_versions={})


def _list_feature_columns(
    features: list[UserColumn], definitions: list[FeatureDefinition], has_events: bool
) -> list[UserColumn]:
    """Refuses a user's feature that has the name of one from the event log."""
    columns = [feature for feature in features if feature.source != "events"]
    if not has_events:
        return columns
    custom = [FeatureDefinition(f.name, 0) for f in features if f.source == "events"]
    names = ["tenure_days"]
    for definition in definitions + custom:
        windows = (days for days in FEATURE_WINDOWS if days >= definition.shortest_window)
        names += (f"{definition.stem}_{days}d" for days in windows)
    columns += (UserColumn(name, name, "number", "events") for name in names)
    counts = Counter(column.name for column in columns)
    if duplicates := [name for name, count in counts.items() if count > 1]:
        raise ConfigurationError(
            f"The event log already gives the features {format_names(duplicates)}. Rename yours."
        )
    return columns


def check_files_are_unchanged(file_versions: list[FileVersion]) -> None:
    for file in file_versions:
        if get_file_version(Path(file.path)) != file.version:
            raise InputError(
                f"{file.path} changed during the build, so the models may have read two versions "
                "of it. Nothing is published. Build again once the file is complete."
            )


def load_inputs(
    workspace: Workspace,
    settings: Settings,
    relations: dict[str, str],
    definitions: list[FeatureDefinition],
) -> LoadResult:
    """`relations` holds the SQL name of each input that is a `ref` or a `source`."""
    workspace.check_ownership()
    warehouse = workspace.warehouse
    loader = InputLoader(warehouse, workspace.project_directory, relations, settings)
    try:
        inputs = loader.load_all()
    except PersuadableError:
        retract_opt_outs(workspace, _select_opt_outs(warehouse, _load_consent(loader)))
        raise
    retract_opt_outs(workspace, _select_opt_outs(warehouse, inputs))
    for name, loaded in inputs.items():
        if loaded.location:
            inputs[name] = _exclude_erased(warehouse, name, loaded)

    # The most lasting input comes first, so that a new campaign of one shop keeps its state.
    locations = (inputs[name].location for name in ("events", "customers", "experiment"))
    dataset = settings.dataset or derive_dataset_name(next(filter(None, locations), "nothing"))
    file_versions = inputs["customers"].file_versions | inputs["events"].file_versions
    features = [feature for loaded in inputs.values() for feature in loaded.features]
    columns = [UserColumn("customer_id", "customer_id", "id", "customers")]
    columns += inputs["customers"].attributes
    summary, errors, audiences = summarise_inputs(settings, inputs), ErrorList(), []
    errors.add_messages(message for loaded in inputs.values() for message in loaded.errors)
    with errors.collect():
        columns += _list_feature_columns(features, definitions, settings.events is not None)
    # A setting that names a feature which failed to load is not wrong in itself.
    known_columns = None if errors.errors else columns
    errors.add_messages(check_inputs(settings, inputs, summary))
    for campaign in list_campaigns(settings):
        check_model_settings(errors, warehouse, campaign, dataset, known_columns)
        if campaign.audience is not None:
            with errors.collect():
                audiences.append(compile_audience(warehouse, campaign, columns))
    return LoadResult(
        **vars(summary),
        dataset=dataset,
        related_datasets=list_related_datasets(warehouse, dataset),
        features=features,
        metrics=inputs["experiment"].metrics,
        exports=inputs["customers"].exports,
        audiences=audiences,
        file_versions=[FileVersion(*item) for item in file_versions.items()],
        event_parts=[PartVersion(*item) for item in inputs["events"].part_versions.items()],
        events_cast_fingerprint=inputs["events"].cast_fingerprint,
        erasure_count=len(read_column(warehouse, "erasures", "id_hash")),
        errors=errors.messages,
    )
