"""Prints the library's messages on dbt's console, also under `--quiet`."""

import logging

from dbt_common.events.base_types import EventMsg
from dbt_common.events.event_manager_client import add_callback_to_manager
from dbt_common.events.functions import fire_event
from dbt_common.events.types import PrintEvent

from persuadable.logs import LOGGER


class DbtLogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        event = PrintEvent(msg=record.getMessage())

        def print_on_completion(message: EventMsg) -> None:
            if message.info.name == "CommandCompleted":
                fire_event(event)

        if hasattr(record, "is_last"):
            # dbt drops its callbacks before the next command.
            add_callback_to_manager(print_on_completion)
        else:
            fire_event(event)


def forward_logs() -> None:
    LOGGER.addHandler(DbtLogHandler())
    LOGGER.setLevel(logging.INFO)
    LOGGER.propagate = False
