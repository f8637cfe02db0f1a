"""Every stored timestamp is UTC without a time zone."""

from datetime import UTC, datetime, timedelta

DAY, WEEK = timedelta(days=1), timedelta(days=7)


def get_utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
