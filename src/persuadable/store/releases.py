"""Records models, lists and releases."""

from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from persuadable.logs import log_info
from persuadable.records import from_table, to_table
from persuadable.sql import quote_literal
from persuadable.store.state import TABLES, append_rows, get_table_name, read_table, select_rows
from persuadable.warehouse.protocol import Query, Warehouse

# A daily build lists far more often than anyone mails, and each list has a row for everyone.
MAX_UNSENT_LISTS = 60


@dataclass(frozen=True)
class ContactList:
    release_id: str
    dataset: str
    as_of: datetime | None
    created_at: datetime
    campaign: str


@dataclass(frozen=True)
class Confirmation:
    release_id: str
    sent_at: datetime
    dataset: str
    campaign: str


@dataclass(frozen=True)
class _Release:
    release_id: str
    dataset: str
    campaign: str
    release_number: int


def record_models(warehouse: Warehouse, selected_models: Query) -> None:
    """Stores the versions in a trainer's rows that are not stored yet."""
    versions, stored = (
        warehouse.read_columns(query, ["model_version"])[0].drop_null().to_pylist()
        for query in (selected_models, select_rows(warehouse, "models"))
    )
    if new := [version for version in versions if version not in stored]:
        log_info(f"Storing {', '.join(new)}")
        rows = warehouse.read_columns(selected_models, TABLES["models"].names)
        warehouse.append(get_table_name("models"), rows.filter(pc.field("model_version").isin(new)))


def _get_live_release(warehouse: Warehouse, dataset: str, campaign: str) -> _Release | None:
    releases = from_table(read_table(warehouse, "releases"), _Release)
    newest_first = (r for r in reversed(releases) if (r.dataset, r.campaign) == (dataset, campaign))
    return max(newest_first, key=lambda release: release.release_number, default=None)


def list_confirmable_lists(warehouse: Warehouse) -> dict[str, ContactList]:
    """The lists of every data set whose entries are stored, by release id and oldest first."""
    query = f"select distinct release_id from ({select_rows(warehouse, 'contacts')})"
    release_ids = set(warehouse.read_arrow(query)["release_id"].to_pylist())
    lists = from_table(read_table(warehouse, "lists"), ContactList)
    return {each.release_id: each for each in lists if each.release_id in release_ids}


def read_confirmations(warehouse: Warehouse) -> dict[str, Confirmation]:
    """By release id. The latest row of each counts."""
    rows = from_table(read_table(warehouse, "sendings"), Confirmation)
    return {confirmation.release_id: confirmation for confirmation in rows}


def record_confirmation(warehouse: Warehouse, confirmation: Confirmation) -> None:
    append_rows(warehouse, "sendings", confirmation.dataset, to_table([confirmation], Confirmation))


def record_list(warehouse: Warehouse, release: pa.Table, entries_query: str) -> None:
    """Makes a list confirmable, and deletes the entries of the oldest unconfirmed lists.

    `release` is one row of the candidate releases.
    """
    keys = ("release_id", "dataset", "campaign")
    release_id, dataset, campaign = (release[column][0].as_py() for column in keys)
    release_literal = quote_literal(release_id)
    entries = f"{select_rows(warehouse, 'contacts')} where release_id = {release_literal}"
    if not warehouse.has_rows(entries):
        entries = f"select *, {release_literal} as release_id from ({entries_query})"
        append_rows(warehouse, "contacts", dataset, entries)
    is_own = (pc.field("dataset") == dataset) & (pc.field("campaign") == campaign)
    lists = read_table(warehouse, "lists").filter(is_own)
    if release_id not in (listed_ids := lists["release_id"].to_pylist()):
        append_rows(warehouse, "lists", dataset, release)
        listed_ids.append(release_id)
    live = _get_live_release(warehouse, dataset, campaign)
    retained_ids = {release_id, live.release_id if live else "", *read_confirmations(warehouse)}
    # Older lists lost their entries in earlier builds.
    if expired_ids := set(listed_ids[:-MAX_UNSENT_LISTS][-MAX_UNSENT_LISTS:]) - retained_ids:
        literals = ", ".join(map(quote_literal, sorted(expired_ids)))
        warehouse.delete(get_table_name("contacts"), f"release_id in ({literals})")


def record_release(warehouse: Warehouse, release_id: str) -> None:
    """Makes a recorded list its campaign's live release."""
    row = read_table(warehouse, "lists").filter(pc.field("release_id") == release_id).slice(0, 1)
    live = _get_live_release(
        warehouse, dataset := row["dataset"][0].as_py(), row["campaign"][0].as_py()
    )
    if not live or live.release_id != release_id:
        row = row.append_column("release_number", [[live.release_number + 1 if live else 1]])
        append_rows(warehouse, "releases", dataset, row)


def record_acceptances(warehouse: Warehouse, dataset: str, releases: str, checks: str) -> None:
    """Stores the accepted failures among `checks`, once for each of `releases` in their scope."""
    columns = "release_id, check_name, scope, subject"
    accepted = (
        f"select {columns}, accepted_until as until, accepted_reason as reason "
        f"from ({checks}) inner join ({releases}) on scope in ('all', campaign) "
        "where accepted_until is not null and (scope <> 'all' or campaign <> 'propensity')"
    )
    stored = f"select {columns} from ({select_rows(warehouse, 'acceptances')})"
    new_rows = f"select * from ({accepted}) anti join ({stored}) using ({columns})"
    append_rows(warehouse, "acceptances", dataset, warehouse.read_arrow(new_rows))
