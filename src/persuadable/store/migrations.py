"""Creates the state tables, and upgrades what an earlier release stored."""

import secrets
import uuid
from collections.abc import Sequence
from importlib import resources

import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.campaigns import DEFAULT_CAMPAIGN, GLOBAL_SCOPE, PROPENSITY_SCOPE
from persuadable.errors import StateError
from persuadable.store.erasures import hash_digest
from persuadable.store.model_format import upgrade_fit_json
from persuadable.store.state import (
    ALL_DATASETS,
    FORMAT_VERSION,
    TABLES,
    append_rows,
    get_table_name,
    read_column,
    read_table,
    replace_snapshot,
    select_rows,
)
from persuadable.warehouse.protocol import Warehouse

# Every build of format 1 made this model, and it is dropped last.
FORMAT_1_MARKER = "uplift_run"
DEFAULT_LITERAL = repr(DEFAULT_CAMPAIGN)
# The SQL that gives each column that a table of format 1 lacks.
ADDED_COLUMNS = {
    "models": {"campaign": f"case kind when 'uplift' then {DEFAULT_LITERAL} else kind end"},
    "releases": {"campaign": DEFAULT_LITERAL},
    "sendings": {"campaign": DEFAULT_LITERAL},
    "acceptances": {"scope": repr(GLOBAL_SCOPE)},
    "contacts": {"value": "cast(null as double)", "harm_cost": "cast(0 as double)"},
}


def check_format_version(location: str, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise StateError(
            f"{location} has format version {format_version}, and this release of Persuadable "
            f"reads up to {FORMAT_VERSION}. Upgrade Persuadable. The state is unchanged."
        )


def create_tables(warehouse: Warehouse, model_schemas: Sequence[Warehouse]) -> None:
    """Creates the missing tables, and refuses state that a later release wrote.

    `model_schemas` are the schemas of the package's models, where format 1 kept its state.
    """
    warehouse.create_schema()
    for name, schema in TABLES.items():
        warehouse.create(get_table_name(name), schema)
    _add_columns(warehouse)
    for source in model_schemas:
        if source.qualify(FORMAT_1_MARKER) != warehouse.qualify(FORMAT_1_MARKER):
            _move_tables(source, warehouse)
    versions = " union all ".join(
        f"select '{table}' as name, max(format_version) as version from {warehouse.qualify(table)}"
        for table in map(get_table_name, TABLES)
    )
    for row in warehouse.read_arrow(versions).to_pylist():
        check_format_version(row["name"], row["version"] or 0)


def _add_columns(warehouse: Warehouse) -> None:
    """Format 1 had one campaign, whose releases were also those of the propensity model."""
    tables = warehouse.list_tables()
    for name, added in ADDED_COLUMNS.items():
        if get_table_name(name) not in tables:
            continue
        rows = select_rows(warehouse, name)
        if next(iter(added)) not in warehouse.list_columns(rows):
            columns = ", ".join(f"{added.get(each, each)} as {each}" for each in TABLES[name].names)
            query = f"select {columns} from ({rows})"
            if name == "releases":
                query += f" union all {query.replace(DEFAULT_LITERAL, repr(PROPENSITY_SCOPE))}"
            warehouse.replace(get_table_name(name), query)


def _move_tables(source: Warehouse, destination: Warehouse) -> None:
    # Another target's state, which is in format 2 and has an identity, is not ours to move.
    tables = source.list_tables()
    if get_table_name("identities") not in tables:
        _add_columns(source)
        for table in tables & set(map(get_table_name, TABLES)):
            destination.append(
                table,
                f"select * from {source.qualify(table)} "
                f"where created_at not in (select created_at from {destination.qualify(table)})",
            )
            source.drop(table)


def migrate_state(warehouse: Warehouse, model_schemas: Sequence[Warehouse]) -> None:
    """Each step is idempotent, so the next build completes an interrupted migration."""
    old_schemas = [schema for schema in model_schemas if FORMAT_1_MARKER in schema.list_tables()]
    if not read_table(warehouse, "identities").num_rows:
        for schema in old_schemas:
            _import_snapshots(schema, warehouse)
        identity = {"state_id": [uuid.uuid4().hex], "erasure_key": [secrets.token_hex(32)]}
        append_rows(warehouse, "identities", ALL_DATASETS, pa.table(identity))
    _rehash_erasures(warehouse)
    _upgrade_models(warehouse)
    _import_lists(warehouse)
    if old_schemas:
        _drop_private_relations(model_schemas)


def _rehash_erasures(warehouse: Warehouse) -> None:
    """Format 1 stored the MD5 digest of each id, without a key."""
    rows = read_table(warehouse, "erasures").to_pylist()
    if old_rows := [row for row in rows if row["format_version"] == 1]:
        key = read_column(warehouse, "identities", "erasure_key")[0]
        for row in old_rows:
            row |= {"format_version": 2, "id_hash": hash_digest(key, row["id_hash"])}
        warehouse.replace(
            get_table_name("erasures"), pa.Table.from_pylist(rows, TABLES["erasures"])
        )


def _upgrade_models(warehouse: Warehouse) -> None:
    """Format 1 used other names in a fit's JSON."""
    versions = warehouse.read_columns(select_rows(warehouse, "models"), ["format_version"])
    if 1 in versions["format_version"].to_pylist():
        rows = read_table(warehouse, "models").to_pylist()
        for row in (row for row in rows if row["format_version"] == 1):
            fits = ("served_fit", "evaluation_fit")
            row |= {fit: upgrade_fit_json(row["kind"], row[fit]) for fit in fits}
            row["format_version"] = 2
        warehouse.replace(get_table_name("models"), pa.Table.from_pylist(rows, TABLES["models"]))


def _import_lists(warehouse: Warehouse) -> None:
    """Format 1 described a list only in its release's row."""
    releases, lists = (read_table(warehouse, name) for name in ("releases", "lists"))
    releases = releases.filter(pc.field("campaign") != PROPENSITY_SCOPE)
    is_listed = pc.is_in(releases["release_id"], lists["release_id"])
    if (missing := releases.filter(pc.invert(is_listed))).num_rows:
        warehouse.append(get_table_name("lists"), missing.select(TABLES["lists"].names))


def _import_snapshots(source: Warehouse, destination: Warehouse) -> None:
    """Format 1 stored no opt-outs or input sizes, but its last build left both as models."""
    tables = (FORMAT_1_MARKER, "uplift_opt_outs", "uplift_row_counts")
    if set(tables) <= source.list_tables():
        run, opt_outs, row_counts = map(source.qualify, tables)
        input_name = "case reason when 'suppressed' then 'suppressions' else 'customers' end"
        replace_snapshot(
            destination,
            "opt_outs",
            f"select dataset, customer_id, {input_name} as input_name from {opt_outs}, {run}",
        )
        replace_snapshot(
            destination,
            "input_sizes",
            f"select dataset, input_name, row_count from {row_counts}, {run}",
        )


def _drop_private_relations(model_schemas: Sequence[Warehouse]) -> None:
    """They hold customers' rows, and erasure finds only the relations in dbt's graph."""
    names = resources.read_text(__package__, "format_1_relations.txt").split()
    for name in [*names, FORMAT_1_MARKER]:
        for schema in model_schemas:
            schema.drop(name)
