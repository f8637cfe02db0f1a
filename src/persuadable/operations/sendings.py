"""Records which lists the user confirms as sent."""

from datetime import datetime

import pyarrow as pa

from persuadable.config.settings import Sending, Settings
from persuadable.datetimes import get_utc_now
from persuadable.errors import ConfigurationError
from persuadable.logs import log_info
from persuadable.operations.workspace import Workspace
from persuadable.records import to_table
from persuadable.store.releases import (
    Confirmation,
    ContactList,
    list_confirmable_lists,
    read_confirmations,
    record_confirmation,
)
from persuadable.text import format_names, format_suggestion
from persuadable.warehouse.protocol import Warehouse

TIME_FORMAT = "%Y-%m-%d %H:%M:%S UTC"


def _find_list(warehouse: Warehouse, release_id: str) -> ContactList:
    """Searches every data set, so that a confirmation needs none of the build's other settings."""
    if release_id not in (lists := list_confirmable_lists(warehouse)):
        raise ConfigurationError(
            f'uplift_sent: the stored state has no list "{release_id}".'
            f"{format_suggestion(release_id, lists)} The lists are {format_names(reversed(lists))}."
        )
    return lists[release_id]


def _check_sent_at(sent_at: datetime, sent_list: ContactList) -> None:
    if sent_at > get_utc_now() or (sent_list.as_of and sent_at < sent_list.as_of):
        raise ConfigurationError(
            f"uplift_sent: {sent_list.release_id} cannot have gone out at {sent_at:{TIME_FORMAT}}. "
            f"Give a time from {sent_list.as_of or sent_list.created_at:{TIME_FORMAT}} to now."
        )


def _confirm_list(warehouse: Warehouse, sending: Sending, settings: Settings) -> None:
    sent_at = settings.to_utc(sending.at) if sending.at else None
    stored = read_confirmations(warehouse).get(sending.release)
    if stored and sent_at in (None, stored.sent_at):
        log_info(
            f"List {sending.release} is already recorded as sent at {stored.sent_at:{TIME_FORMAT}}."
        )
        return
    sent_list = _find_list(warehouse, sending.release)
    if sent_at:
        _check_sent_at(sent_at, sent_list)
    confirmation = Confirmation(
        sending.release, sent_at or get_utc_now(), sent_list.dataset, sent_list.campaign
    )
    record_confirmation(warehouse, confirmation)
    log_info(
        f'Recorded list {sending.release} of the data set "{sent_list.dataset}" as sent at '
        f"{confirmation.sent_at:{TIME_FORMAT}}. To correct that time, confirm it again with `at`."
    )


def record_sendings(workspace: Workspace, settings: Settings) -> pa.Table:
    """A confirmation is stored, so the var can be given once. A later `at` corrects it."""
    for sending in settings.sent:
        with workspace.update_state():
            _confirm_list(workspace.warehouse, sending, settings)
    return to_table(read_confirmations(workspace.warehouse).values(), Confirmation)
