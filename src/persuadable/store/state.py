"""The tables that cannot be recomputed.

They are dbt sources, not models, so no materialization, `--full-refresh` or `--empty` can rebuild
them. Rows are never updated: each append is a batch with its own `created_at`, from which rows can
only be deleted.
"""

import pyarrow as pa

from persuadable.datetimes import get_utc_now
from persuadable.records import TIMESTAMP
from persuadable.sql import quote_literal
from persuadable.warehouse.protocol import Warehouse

FORMAT_VERSION = 2
# The `dataset` of rows that apply to every data set.
ALL_DATASETS = "*"

_COMMON = {"format_version": pa.int64(), "dataset": pa.string(), "created_at": TIMESTAMP}
# The propensity model has releases of its own, under the `campaign` "propensity".
_RELEASE = (
    {"as_of": TIMESTAMP}
    | dict.fromkeys(["campaign", "release_id", "uplift_version", "propensity_version"], pa.string())
    | dict.fromkeys(["score_count", "propensity_count", "contact_count"], pa.int64())
    | dict.fromkeys(["held_back_count", "explored_count"], pa.int64())
    | {"outcome": pa.string()}
    | dict.fromkeys(["value", "cost", "promised_outcome", "promised_profit"], pa.float64())
)
TABLES = {
    # More than one row only after two states were merged.
    "identities": pa.schema(_COMMON | dict.fromkeys(["state_id", "erasure_key"], pa.string())),
    "erasures": pa.schema(_COMMON | {"id_hash": pa.string()}),
    "output_directories": pa.schema(_COMMON | {"path": pa.string()}),
    "models": pa.schema(
        _COMMON
        | {"kind": pa.string(), "version_number": pa.int64(), "as_of": TIMESTAMP}
        | dict.fromkeys(["model_version", "data_fingerprint"], pa.string())
        | dict.fromkeys(["data", "recipe", "libraries", "evaluation", "bins"], pa.string())
        | dict.fromkeys(["served_fit", "evaluation_fit", "campaign"], pa.string())
    ),
    "calibrators": pa.schema(
        _COMMON
        | {"model_version": pa.string(), "effective_from": TIMESTAMP}
        | dict.fromkeys(["slope", "intercept"], pa.float64())
    ),
    "acceptances": pa.schema(
        _COMMON
        | dict.fromkeys(["check_name", "scope", "subject", "reason", "release_id"], pa.string())
        | {"until": pa.date32()}
    ),
    # A list is stored when it passes the checks, and a release once all of its files are out.
    "lists": pa.schema(_COMMON | _RELEASE),
    "releases": pa.schema(_COMMON | {"release_number": pa.int64()} | _RELEASE),
    "contacts": pa.schema(
        _COMMON
        | dict.fromkeys(["release_id", "customer_id", "arm", "target_arm"], pa.string())
        | dict.fromkeys(["probability", "contact_cost", "coupon_cost"], pa.float64())
        | dict.fromkeys(["value", "harm_cost"], pa.float64())
    ),
    "sendings": pa.schema(
        _COMMON | {"release_id": pa.string(), "sent_at": TIMESTAMP, "campaign": pa.string()}
    ),
    # Snapshots as of each data set's last release. Only the latest batch counts.
    "opt_outs": pa.schema(_COMMON | dict.fromkeys(["input_name", "customer_id"], pa.string())),
    "input_sizes": pa.schema(_COMMON | {"input_name": pa.string(), "row_count": pa.int64()}),
}


def get_table_name(name: str) -> str:
    return f"uplift_state_{name}"


def select_rows(warehouse: Warehouse, name: str) -> str:
    return f"select * from {warehouse.qualify(get_table_name(name))}"


def read_table(warehouse: Warehouse, name: str) -> pa.Table:
    """Every data set's rows of a small table, oldest first."""
    return warehouse.read_arrow(select_rows(warehouse, name)).sort_by("created_at")


def read_column(warehouse: Warehouse, name: str, column: str) -> list[str]:
    """A text column of a small table, oldest first."""
    return read_table(warehouse, name)[column].to_pylist()


def append_rows(warehouse: Warehouse, name: str, dataset: str, rows: pa.Table | str) -> None:
    """Stores `rows` as one batch. They need each column of the table but the common ones."""
    columns = [column for column in TABLES[name].names if column not in _COMMON]
    if isinstance(rows, str):
        warehouse.append(
            get_table_name(name),
            f"select {FORMAT_VERSION} as format_version, {quote_literal(dataset)} as dataset, "
            f"'{get_utc_now()}' as created_at, {', '.join(columns)} from ({rows})",
        )
    elif rows.num_rows:
        common = [pa.repeat(v, rows.num_rows) for v in (FORMAT_VERSION, dataset, get_utc_now())]
        batch = pa.table([*common, *rows.select(columns).columns], names=TABLES[name].names)
        warehouse.append(get_table_name(name), batch.cast(TABLES[name]))


def select_snapshot(warehouse: Warehouse, name: str) -> str:
    table = warehouse.qualify(get_table_name(name))
    return f"select * from {table} where created_at = (select max(created_at) from {table})"


def replace_snapshot(warehouse: Warehouse, name: str, query: str) -> None:
    """Stores the rows of `query` as the only batch of table `name`, unless they are unchanged."""
    columns = ", ".join(["dataset", *(c for c in TABLES[name].names if c not in _COMMON)])
    new, old = (f"select {columns} from ({q})" for q in (query, select_snapshot(warehouse, name)))
    if warehouse.has_rows(f"({new} except {old}) union all ({old} except {new})"):
        created_at = f"'{get_utc_now()}'"
        warehouse.append(
            get_table_name(name),
            f"select *, {FORMAT_VERSION} as format_version, {created_at} as created_at "
            f"from ({new})",
        )
        warehouse.delete(get_table_name(name), f"created_at <> {created_at}")
