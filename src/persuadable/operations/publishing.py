"""What happens on either side of the gate: diagnostics always go out, a release only past it."""

import functools
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.campaigns import PROPENSITY_SCOPE
from persuadable.errors import HeldBackError
from persuadable.hashing import compute_fingerprint, fingerprint_library
from persuadable.logs import log_info
from persuadable.operations.loading import LoadResult, check_files_are_unchanged
from persuadable.operations.output import (
    CSV_NAMES,
    LISTS_DIRECTORY,
    RELEASED_FILE,
    REPORT_FILE,
    SERVING_FILE,
    Transaction,
)
from persuadable.operations.retraction import (
    archive_other_datasets,
    restore_gated_tables,
    retract_opt_outs,
)
from persuadable.operations.workspace import Workspace
from persuadable.report.console import log_summary
from persuadable.report.data import ReleaseSummary
from persuadable.report.page import render_report
from persuadable.sql import quote_identifier, quote_literal
from persuadable.store.erasures import build_erased_condition
from persuadable.store.releases import record_acceptances, record_list, record_models
from persuadable.store.state import append_rows, replace_snapshot, select_snapshot
from persuadable.text import format_names
from persuadable.warehouse.duckdb import DuckDBWarehouse
from persuadable.warehouse.protocol import Query


@dataclass(frozen=True)
class ExportReader:
    """Gives the report the exported tables."""

    warehouse: DuckDBWarehouse
    paths: Mapping[str, Path]
    campaign: str | None = None

    def select_campaign(self, campaign: str) -> Self:
        return replace(self, campaign=campaign)

    def read(self, table_name: str, clauses: str) -> pa.Table:
        query = self.warehouse.select_parquet(self.paths[table_name])
        if self.campaign:
            query = f"select * from ({query} where campaign = {quote_literal(self.campaign)})"
        return self.warehouse.read_arrow(f"{query} {clauses}")


class Publisher:
    """`inputs` and `release` are the models of those names. `tables` maps exports to models."""

    def __init__(self, workspace: Workspace, inputs: Query, release: Query) -> None:
        self._workspace, self._warehouse = workspace, workspace.warehouse
        self._release = release
        self._inputs = self._warehouse.read_record(inputs, LoadResult)
        summaries = self._warehouse.read_records(release, ReleaseSummary)
        self._summaries = sorted(summaries, key=lambda summary: summary.campaign)
        self._released = [summary for summary in self._summaries if summary.is_released]

    def _add_export_columns(self, contacts: Query) -> Query:
        """They are copied from the customers input as it is now."""
        warehouse, exports = self._warehouse, self._inputs.exports
        if not exports:
            return contacts
        values = ", ".join(
            f"min_by({e.column_name}, input_row) as {e.column_name}" for e in exports
        )
        customers = (
            f"select raw_customer_id, {values} from "
            f"{self._workspace.warehouse.qualify('uplift_loaded_customers')} "
            "where unreadable is null group by raw_customer_id"
        )
        columns = ", ".join(f"{e.column_name} as {quote_identifier(e.name)}" for e in exports)
        return (
            f"select contacts.*, {columns} from ({warehouse.to_sql(contacts)}) as contacts "
            f"left join ({customers}) on customer_id = raw_customer_id "
            "order by expected_profit desc, customer_id, campaign"
        )

    def _write_tables(self, transaction: Transaction, tables: Mapping[str, Query]) -> None:
        for name, query in tables.items():
            is_numbered = self._inputs.lists_row_numbers and name == "contacts"
            path = transaction.output.path / f"uplift_{name}.parquet"
            id_column = "input_row" if is_numbered else "customer_id"
            query = self._add_export_columns(query) if name == "contacts" else query
            checksum = self._warehouse.compute_checksum(query)
            paths = [
                path,
                *([path.with_name(CSV_NAMES[path.stem])] if path.stem in CSV_NAMES else []),
            ]
            campaigns = [s.campaign for s in self._summaries if s.has_list and name == "contacts"]
            paths += (path.parent / LISTS_DIRECTORY / f"{each}.csv" for each in campaigns)
            transaction.write_if_changed(
                paths,
                checksum and compute_fingerprint(checksum, id_column, fingerprint_library()),
                functools.partial(transaction.write_table, path, query, id_column, campaigns),
            )

    def _write_presentation(self, transaction: Transaction) -> None:
        tables, directory = transaction.list_current_tables(), transaction.output.path
        keys = [transaction.keys.get(directory / f"{name}.parquet") for name in tables]
        # The report names the live release only of a scope that is held back.
        summaries = [
            replace(s, live_release_id=None) if s.is_released else s for s in self._summaries
        ]

        def write() -> None:
            log_info("Writing the report")
            reader = ExportReader(self._warehouse.local, tables)
            with ThreadPoolExecutor(1) as pool:
                serving_file = pool.submit(transaction.write_serving_file)
                html = render_report(reader, summaries)
                serving_file.result()
            transaction.write_text(REPORT_FILE, html)

        names = "".join(f"{each.campaign}\n" for each in self._released if each.contact_count)
        transaction.write_if_changed(
            [directory / RELEASED_FILE],
            compute_fingerprint(names),
            functools.partial(transaction.write_text, RELEASED_FILE, names),
        )
        key = None if None in keys else compute_fingerprint(str([keys, summaries]))
        transaction.write_if_changed(
            [directory / SERVING_FILE, directory / REPORT_FILE], key, write
        )

    def _log_summary(self) -> None:
        output = self._workspace.output
        reader = ExportReader(self._warehouse.local, Transaction(output).list_current_tables())
        log_summary(reader, self._summaries, output.path / REPORT_FILE)

    def publish_diagnostics(
        self,
        tables: Mapping[str, Query],
        models: list[Query],
        decisions: Query,
        first: Query,
        opt_outs: Query,
    ) -> pa.Table:
        """Returns the checks, with `is_blocking`. `first` holds the first experiment's rows."""
        warehouse = self._warehouse
        check_files_are_unchanged(self._inputs.file_versions)
        checks = warehouse.read_arrow(tables["checks"])
        is_blocked, is_failure = not self._released, pc.equal(checks["status"], "fail")
        if pc.any(is_failure).as_py() and self._inputs.events_has_anonymous_id:
            # An earlier release stays, and this build may have linked an opt-out to one of its ids.
            current = warehouse.filter(opt_outs, "status = 'current'")
            retract_opt_outs(self._workspace, [f"select customer_id as id from ({current})"])
        with self._workspace.update_state():
            for model in models:
                record_models(warehouse, model)
            archive_other_datasets(self._workspace, self._inputs.dataset)
            with self._workspace.output.start_transaction() as transaction:
                self._write_tables(transaction, tables)
                # Past an open gate the report waits for the release, which it announces.
                if is_blocked:
                    self._write_presentation(transaction)
            # Before any table or file shows a list, so that a reader can always confirm it.
            self._record_lists(decisions, first)
        if is_blocked:
            self._log_summary()
        elif len(self._released) < len(self._summaries):
            restore_gated_tables(self._workspace)
        return checks.append_column("is_blocking", pc.and_(is_failure, is_blocked))

    def _record_lists(self, decisions: Query, first: Query) -> None:
        warehouse, releases = self._warehouse, self._warehouse.read_arrow(self._release)
        columns = "campaign, customer_id, target_arm, probability, contact_cost, coupon_cost"
        entries = (
            f"select {columns}, coalesce(arm, 'control') as arm, value, harm_cost "
            f"from ({warehouse.to_sql(decisions)}) where is_logged union all "
            f"select {columns}, arm, null as value, 0 as harm_cost from ({warehouse.to_sql(first)})"
        )
        for name in (summary.campaign for summary in self._released):
            own_entries = warehouse.filter(entries, f"campaign = {quote_literal(name)}")
            record_list(warehouse, releases.filter(pc.field("campaign") == name), own_entries)

    def publish_release(
        self,
        tables: Mapping[str, Query],
        checks: Query,
        calibrators: Query,
        opt_outs: Query,
        input_checks: Query,
    ) -> pa.Table:
        """Returns the names of the exported tables' files."""
        warehouse, dataset = self._warehouse, self._inputs.dataset
        release_ids = [summary.release_id for summary in self._released]
        released = [summary.campaign for summary in self._released]
        with self._workspace.update_state():
            with self._workspace.output.start_transaction(release_ids) as transaction:
                self._write_tables(transaction, tables)
                self._write_presentation(transaction)
                if PROPENSITY_SCOPE in released:
                    new_calibrators = warehouse.read_arrow(calibrators).filter(pc.field("is_new"))
                    append_rows(warehouse, "calibrators", dataset, new_calibrators)
                releases = warehouse.filter(self._release, "is_released")
                record_acceptances(warehouse, dataset, releases, warehouse.to_sql(checks))
            self._record_snapshots(warehouse.to_sql(opt_outs), warehouse.to_sql(input_checks))
        self._log_summary()
        if held_back := [each.campaign for each in self._summaries if not each.is_released]:
            raise HeldBackError(
                f"A failed check holds back {format_names(held_back)}, whose last release stays. "
                "Everything else is published. uplift_checks has the failures."
            )
        return pa.table({"file_name": [f"uplift_{name}.parquet" for name in tables]})

    def _record_snapshots(self, opt_outs: str, input_checks: str) -> None:
        """Stores what the next release's inputs are compared with."""
        warehouse, dataset = self._warehouse, quote_literal(self._inputs.dataset)
        opt_outs = f"select * from ({opt_outs}) where status in ('current', 'unrelated')"
        if is_erased := build_erased_condition(warehouse, opt_outs, "customer_id"):
            opt_outs += f" and not {is_erased}"
        replace_snapshot(warehouse, "opt_outs", opt_outs)
        replace_snapshot(
            warehouse,
            "input_sizes",
            f"select {dataset} as dataset, subject as input_name, row_count from ({input_checks}) "
            "where row_count is not null union all select dataset, input_name, row_count "
            f"from ({select_snapshot(warehouse, 'input_sizes')}) where dataset <> {dataset}",
        )
