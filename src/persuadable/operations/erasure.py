"""Removes customers from the stored state, the package's tables and the exported files."""

import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from persuadable.ingest.copies import drop_copy_record
from persuadable.ingest.loader import INPUT_TYPES
from persuadable.logs import log_info
from persuadable.operations.retraction import LINKS_MODEL, build_match_key
from persuadable.operations.workspace import Workspace
from persuadable.sql import quote_literal
from persuadable.store.erasures import record_erasures
from persuadable.store.state import TABLES, get_table_name
from persuadable.warehouse.protocol import Warehouse

REMOVALS = pa.schema({"location": pa.string(), "row_count": pa.int64()})
ID_COLUMNS = ("customer_id", "raw_customer_id")
DEMO_TABLES = {name: f"uplift_demo_{name}" for name in ("experiment", "events", "holdout", "truth")}


class Eraser:
    """Deletes the rows of `customer_ids`, and counts them by location."""

    def __init__(self, workspace: Workspace, customer_ids: list[str]) -> None:
        self._workspace = workspace
        self.customer_ids = set(customer_ids)
        self._literals = [quote_literal(customer_id) for customer_id in customer_ids]
        self.row_counts: Counter[str] = Counter()
        self.matched_ids: set[str] = set()

    def _find_rows(self, warehouse: Warehouse, query: str, location: str) -> str | None:
        """The condition that selects the rows to erase from `query`, or None if there are none."""
        columns = warehouse.list_columns(query)
        if column := next((name for name in ID_COLUMNS if name in columns), None):
            values = self._literals
        elif "match_key" in columns:
            column, values = "match_key", list(map(build_match_key, self._literals))
        else:
            return None
        condition = f"{column} in ({', '.join(values)})"
        matched_id = column
        if "anonymous_id" in columns:
            matched_id = f"case when {condition} then {column} else anonymous_id end"
            # As in the loader, other customers keep their own events on a shared device.
            is_anonymous = f"{column} is null" if column == "raw_customer_id" else "true"
            condition += f" or (anonymous_id in ({', '.join(values)}) and {is_anonymous})"
        matches = warehouse.read_arrow(
            f"select {matched_id} as id, count(*) as row_count from ({query}) "
            f"where {condition} group by all"
        ).to_pylist()
        for match in matches:
            self.row_counts[location] += match["row_count"]
            if column in ID_COLUMNS:
                self.matched_ids.add(match["id"])
        return condition if matches else None

    def _list_tables(self) -> Iterator[tuple[Warehouse, str]]:
        warehouse = self._workspace.warehouse
        unmanaged = [*map(get_table_name, TABLES), *DEMO_TABLES.values()]
        unmanaged += [f"uplift_loaded_{name}" for name in INPUT_TYPES]
        existing = warehouse.list_tables()
        yield from ((warehouse, table) for table in unmanaged if table in existing)
        yield from self._workspace.list_tables()

    def erase_tables(self) -> None:
        for name in INPUT_TYPES:
            drop_copy_record(self._workspace.warehouse, name)
        for warehouse, table in self._list_tables():
            if condition := self._find_rows(
                warehouse, f"select * from {warehouse.qualify(table)}", table
            ):
                warehouse.delete(table, condition)
        # A killed load leaves a raw copy of its input, under the user's column names.
        raw_copies = {f"uplift_raw_{n}{suffix}" for n in INPUT_TYPES for suffix in ("", "_copy")}
        for table in raw_copies & self._workspace.warehouse.list_tables():
            self._workspace.warehouse.drop(table)
        # The request itself holds the ids.
        for warehouse, table in self._workspace.list_tables("stg_uplift__vars"):
            warehouse.delete(table, "true")

    def erase_files(self) -> None:
        warehouse = self._workspace.warehouse
        for output in self._workspace.list_outputs():
            with output.start_transaction() as transaction:
                for path in output.list_table_files():
                    if condition := self._find_rows(
                        warehouse, warehouse.select_parquet(path), str(path)
                    ):
                        transaction.delete_rows(path, condition)
                if transaction.paths:
                    transaction.write_serving_file()
                for path in transaction.paths:
                    self.row_counts[str(path)] += 0


def _find_linked_ids(workspace: Workspace, ids: list[str]) -> set[str]:
    """Both ids of each link of these customers, as of the last build.

    An anonymous id stands for its customer, unless several have used it. One that is spelt like
    another customer's id is never followed, since that would erase them too.
    """
    links, customers = (
        next((schema.qualify(table) for schema, table in workspace.list_tables(name)), None)
        for name in (LINKS_MODEL, "int_uplift__event_customers")
    )
    if not (links and customers):
        return set()
    literals = ", ".join(map(quote_literal, ids))
    # Where cookies are mapped as customers, each is linked to itself.
    homonyms = (
        f"select customer_id from {customers} "
        f"except select customer_id from {links} where customer_id = anonymous_id"
    )
    links = f"(select * from {links} where anonymous_id not in ({homonyms}))"
    owners = (
        f"select min(customer_id) from {links} where anonymous_id in ({literals}) "
        "group by anonymous_id having count(distinct customer_id) = 1"
    )
    pairs = workspace.warehouse.read_arrow(
        f"select customer_id, anonymous_id from {links} "
        f"where customer_id in ({literals}) or customer_id in ({owners})"
    )
    return set().union(*pairs.to_pydict().values())


def _describe_erasure(workspace: Workspace, customer_ids: list[str], eraser: Eraser) -> str:
    sentences, linked_count = [], len(eraser.customer_ids - set(customer_ids))
    if eraser.row_counts:
        locations = "".join(
            f"\n  {location}: {f'{count:,}' if count else 'rewritten'}"
            for location, count in eraser.row_counts.items()
        )
        sentences.append(
            f"Erased {len(eraser.matched_ids & set(customer_ids)):,} of {len(customer_ids):,} "
            f"ids{f', and {linked_count:,} linked to them' if linked_count else ''}. Remove them "
            f"from your inputs too. Rows removed:{locations}\n"
        )
    # By position, so that the ids stay out of a scheduler's log.
    unmatched = [n for n, each in enumerate(customer_ids, 1) if each not in eraser.matched_ids]
    if unmatched:
        directories = ", ".join(str(output.path) for output in workspace.list_outputs())
        sentences.append(
            f"Nothing was removed for entry {', '.join(map(str, unmatched))} of uplift_erase: no "
            f"row in {workspace.warehouse.get_storage_path() or 'the warehouse'} or {directories} "
            "has that exact id. It is recorded all the same, and will never be loaded."
        )
    return "".join(sentences).rstrip()


def erase_customers(workspace: Workspace, raw_ids: list[str]) -> pa.Table:
    """Returns the rows removed from each table and file. Only a keyed hash of each id is stored."""
    if not raw_ids:
        return REMOVALS.empty_table()
    # As the loader reads an id: trimmed, and 17850.0 as 17850.
    customer_ids = [re.sub(r"^(-?\d+)\.0+$", r"\1", raw_id.strip()) for raw_id in raw_ids]
    linked_ids = _find_linked_ids(workspace, customer_ids)
    eraser = Eraser(workspace, sorted(linked_ids.union(customer_ids)))
    eraser.matched_ids |= linked_ids
    with workspace.update_state():
        record_erasures(workspace.warehouse, linked_ids.union(customer_ids))
        eraser.erase_files()
        eraser.erase_tables()
    log_info(_describe_erasure(workspace, customer_ids, eraser))
    return pa.table([list(eraser.row_counts), list(eraser.row_counts.values())], schema=REMOVALS)
