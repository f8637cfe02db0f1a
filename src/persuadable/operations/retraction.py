"""Removes rows from a release that is already published."""

import itertools
import re

from persuadable.config.campaigns import DEFAULT_CAMPAIGN
from persuadable.logs import log_info
from persuadable.operations.ownership import GATED_TABLES
from persuadable.operations.workspace import Workspace
from persuadable.sql import quote_literal

LINKS_MODEL = "int_uplift__identity_links"


def build_match_key(id_expression: str) -> str:
    """The twin of the macro `uplift_match_key`."""
    unquoted = f"translate(lower({id_expression}), concat('=\"', chr(39)), '')"
    return f"trim(leading '0' from {unquoted})"


def archive_other_datasets(workspace: Workspace, dataset: str) -> None:
    """Moves another data set's release to earlier/, so that no reader takes it for this one's."""
    output, is_other_dataset = workspace.output, f"dataset <> {quote_literal(dataset)}"
    for warehouse, table in workspace.list_tables(*GATED_TABLES):
        warehouse.delete(table, is_other_dataset)
    local, archives = workspace.warehouse.local, {}
    with output.start_transaction() as transaction:
        for path in output.list_table_files(*GATED_TABLES):
            if path.parent == output.path and (
                datasets := local.read_arrow(
                    f"{local.select_parquet(path)} where {is_other_dataset}", limit=1
                )["dataset"].to_pylist()
            ):
                other = datasets[0]
                archives[other] = output.path / "earlier" / re.sub(r"[^\w-]", "_", other)
                transaction.copy_table(path, archives[other] / path.name)
                transaction.delete_rows(path, is_other_dataset)
    for other, archive in archives.items():
        log_info(f'The release of the data set "{other}" has moved to {archive}')


def restore_gated_tables(workspace: Workspace) -> None:
    """Makes each gated table equal its file, so that a scope that is held back keeps its rows.

    They differ after the warehouse was lost, or if the file has format 1's single campaign.
    """
    for path in workspace.output.list_table_files(*GATED_TABLES):
        if path.parent == workspace.output.path:
            warehouse, table = workspace.locate_model(path.stem)
            rows = warehouse.select_parquet(path)
            if path.stem != "uplift_propensity" and "campaign" not in warehouse.list_columns(rows):
                is_latest = ", true as is_latest" * (path.stem == "uplift_contacts")
                rows = f"select *, '{DEFAULT_CAMPAIGN}' as campaign{is_latest} from ({rows})"
            warehouse.replace(table, rows)


def retract_opt_outs(workspace: Workspace, id_queries: list[str]) -> None:
    """Removes the ids that `id_queries` select as `id`, and linked ids, from published lists."""
    if not id_queries:
        return
    keys = own_keys = f"select {build_match_key('id')} from ({' union all '.join(id_queries)})"
    for warehouse, table in workspace.list_tables(LINKS_MODEL):
        for own, linked in itertools.permutations(("customer_id", "anonymous_id")):
            keys += (
                f" union all select {build_match_key(linked)} from {warehouse.qualify(table)} "
                f"where {build_match_key(own)} in ({own_keys})"
            )
    is_opted_out = f"{build_match_key('customer_id')} in ({keys})"
    conditions = {
        "uplift_contacts": is_opted_out,
        "uplift_first_experiment": is_opted_out,
        "uplift_decisions": f"decision = 'contact' and {is_opted_out}",
    }
    for name, condition in conditions.items():
        for warehouse, table in workspace.list_tables(name):
            warehouse.delete(table, condition)
    with workspace.output.start_transaction() as transaction:
        for path in workspace.output.list_table_files(*conditions):
            transaction.delete_rows(path, conditions[path.stem])
        if transaction.paths:
            transaction.write_serving_file()
