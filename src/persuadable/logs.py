"""Progress messages. Inside dbt, `dbt_runtime` forwards them to dbt's console."""

import logging

LOGGER = logging.getLogger("persuadable")


def log_info(message: str) -> None:
    LOGGER.info("%s", message)


def log_last(message: str) -> None:
    """Inside dbt, `message` waits until dbt has printed its own summary."""
    LOGGER.info("%s", message, extra={"is_last": True})
