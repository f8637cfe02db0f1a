"""Tells a campaign from an event log, and drafts its settings."""

from pathlib import Path

from persuadable.config.inputs import EventsInput, ExperimentInput
from persuadable.drafting.columns import Column, describe_columns, find_customer_id
from persuadable.drafting.draft import Draft
from persuadable.drafting.events import draft_events, draft_preset, find_event_type
from persuadable.drafting.experiment import MIN_ARM_EVIDENCE, draft_experiment, weigh_arm
from persuadable.errors import InputError
from persuadable.ingest.files import find_files
from persuadable.ingest.presets.paths import Export
from persuadable.ingest.tables import FileOpener
from persuadable.warehouse.duckdb import DuckDBWarehouse

# They identify the header row.
EXPECTED_NAMES = [
    *ExperimentInput.FIELDS,
    *EventsInput.FIELDS,
    *("user_id", "variant", "group", "conversion", "timestamp", "event", "event_name"),
]


def _is_event_log(columns: list[Column]) -> bool:
    if not any(column.is_time for column in columns):
        return False
    customer_id, evidence = find_customer_id(columns), max(map(weigh_arm, columns))
    has_repeats = bool(customer_id and customer_id.value_count > 1.2 * customer_id.distinct_count)
    if has_repeats:
        # Customers also repeat in a file of several sends, but its arms are unmistakable.
        return evidence <= MIN_ARM_EVIDENCE or find_event_type(columns) is not None
    return evidence < MIN_ARM_EVIDENCE


def draft_input(file: Path) -> tuple[Draft, list[str]]:
    """Returns the draft, and the names of the file's columns."""
    warehouse = DuckDBWarehouse.open_in_memory()
    table = FileOpener(warehouse, EXPECTED_NAMES, "raw_rows").open_files(find_files(file))
    if draft := draft_preset(Export(warehouse, table)):
        return draft, table.names
    if not (columns := describe_columns(warehouse, table)):
        raise InputError(f"{file} has no rows with plain values. Give a file with some.")
    if _is_event_log(columns):
        return draft_events(columns), table.names
    return draft_experiment(warehouse, columns), table.names
