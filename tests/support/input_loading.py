"""Runs the loader on in-memory DuckDB."""

import pytest

from persuadable.config.parsing import parse_settings
from persuadable.errors import ConfigurationError
from persuadable.ingest.loader import InputLoader
from persuadable.warehouse.duckdb import DuckDBWarehouse

CLEAN_CSV = "customer_id,arm,converted,revenue\n007,control,0,0\n8,café,1,1234.5\n9,café,0,0\n"
CLEAN_ROWS = [
    ("007", "control", 0, 0, None),
    ("8", "café", 1, 1234.5, None),
    ("9", "café", 0, 0, None),
]
EXPERIMENT_COLUMNS = "raw_customer_id, arm_label, raw_converted, raw_revenue, unreadable"


@pytest.fixture(params=["small", "large"])
def file_size(request, monkeypatch):
    """DuckDB scans a large, well-formed file, and must return the same rows as Python's parser."""
    if request.param == "large":
        monkeypatch.setattr("persuadable.ingest.tables.LARGE_FILE_BYTES", 0)


def create_loader(directory, relations=None, **values):
    warehouse = DuckDBWarehouse.open_in_memory(threads=1)
    return InputLoader(warehouse, directory, relations or {}, parse_settings(values))


def select_rows(loader, input_name, columns):
    table = loader.warehouse.read_arrow(
        f"select {columns} from uplift_loaded_{input_name} order by input_row"
    )
    return [tuple(row.values()) for row in table.to_pylist()]


def load_strictly(loader):
    """Also raises the errors that a build defers until it has checked the other settings."""
    if errors := [message for each in loader.load_all().values() for message in each.errors]:
        raise ConfigurationError(*errors)


def load_rows(directory, input_name, spec, columns, **values):
    loader = create_loader(directory, **{input_name: spec}, **values)
    load_strictly(loader)
    return select_rows(loader, input_name, columns)


def load_experiment(directory, content, select=EXPERIMENT_COLUMNS, file_name="a.csv", **keys):
    (directory / file_name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_rows(directory, "experiment", {"file": file_name, **keys}, select)
