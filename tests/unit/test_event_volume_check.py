from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from persuadable.checks.event_volume import EventCoverage, HourlyEventCounts, check_event_volume
from persuadable.checks.results import CheckThreshold

THRESHOLD = CheckThreshold("event_volume", warn_at=0.5, fail_at=1 / 3)
AS_OF = datetime(2025, 2, 17)


def make_hours(day_count=42):
    return [
        HourlyEventCounts(
            first_at=AS_OF - timedelta(hours=offset),
            is_mobile=is_mobile,
            event_count=20,
            product_view_count=10,
            search_count=5,
            add_to_cart_count=5,
            checkout_count=0,
            purchase_count=0,
            refund_count=0,
        )
        for offset in range(1, 24 * day_count + 1)
        for is_mobile in (True, False)
    ]


def replace_recent(hours, day_count, **counts):
    start = AS_OF - timedelta(days=day_count)
    return [replace(hour, **counts) if hour.first_at >= start else hour for hour in hours]


def get_statuses(hours, now=None):
    timestamps = [hour.first_at for hour in hours]
    coverage = EventCoverage(min(timestamps, default=None), max(timestamps, default=None), AS_OF)
    results = check_event_volume(hours, coverage, THRESHOLD, now)
    return {result.subject: result.status for result in results}


@pytest.mark.parametrize(("event_count", "expected"), [(20, "pass"), (8, "warn"), (2, "fail")])
def test_status_follows_the_volume_of_the_last_three_days(event_count, expected):
    hours = replace_recent(make_hours(), 3, event_count=event_count)
    assert get_statuses(hours) == {"all events": expected}


def test_drop_in_one_event_type_warns():
    hours = replace_recent(make_hours(), 7, add_to_cart_count=1)
    assert get_statuses(hours) == {"all events": "pass", "add_to_cart": "warn"}


def test_drop_in_one_device_class_warns():
    start = AS_OF - timedelta(days=7)
    hours = [hour for hour in make_hours() if not (hour.is_mobile and hour.first_at >= start)]
    assert get_statuses(hours)["mobile"] == "warn"
    assert "desktop" not in get_statuses(hours)


def test_stale_log_warns():
    assert "freshness" not in get_statuses(make_hours(), now=AS_OF + timedelta(days=2))
    assert get_statuses(make_hours(), now=AS_OF + timedelta(days=4))["freshness"] == "warn"


def test_log_without_a_baseline_is_skipped():
    assert get_statuses(make_hours(day_count=5)) == {"all events": "skipped"}


def test_empty_log_has_no_results():
    assert get_statuses([]) == {}


@pytest.mark.parametrize(("purchase_count", "is_peak"), [(4, True), (2, False)])
def test_week_of_twice_the_trade_is_named_a_peak(purchase_count, is_peak):
    hours = replace_recent(make_hours(), 42, purchase_count=2)
    hours = replace_recent(hours, 14, purchase_count=purchase_count)
    assert ("peak" in get_statuses(replace_recent(hours, 7, purchase_count=2))) == is_peak
