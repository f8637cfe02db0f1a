"""The event_volume check: detects a drop in volume, a peak, a change of mix, and a stale log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from persuadable.checks.results import CheckResult, CheckThreshold
from persuadable.config.settings import EVENT_TYPES
from persuadable.datetimes import WEEK

CHECK_NAME = "event_volume"
RECENT_WINDOW = timedelta(days=3)
TOTAL_BASELINE_WEEKS, MIN_TOTAL_BASELINE = 4, 30
MIX_BASELINE_WEEKS, MIN_MIX_BASELINE = 12, 300
PEAK_LOOKBACK_WEEKS, PEAK_BASELINE_WEEKS = 4, 8
# A series warns when it changes by more than this factor, both against its own baseline and
# against the most stable series of its group.
MAX_CHANGE_FACTOR = 1.5

type TimeSeries = list[tuple[datetime, int]]


@dataclass(frozen=True)
class HourlyEventCounts:
    """One hour and device class. There is a count for each of EVENT_TYPES."""

    first_at: datetime
    is_mobile: bool | None
    event_count: int
    product_view_count: int
    search_count: int
    add_to_cart_count: int
    checkout_count: int
    purchase_count: int
    refund_count: int


@dataclass(frozen=True)
class EventCoverage:
    """The period of the event log. `started_at` is None if there are no events."""

    started_at: datetime | None
    last_event_at: datetime | None
    as_of: datetime | None


def _count_recent_and_baseline(
    series: TimeSeries, started_at: datetime, as_of: datetime, window: timedelta, week_count: int
) -> tuple[int, float]:
    """The count in the `window` before `as_of`, and its median over `week_count` earlier weeks."""

    def count_events(end: datetime) -> int:
        return sum(count for timestamp, count in series if end - window <= timestamp < end)

    ends = (as_of - offset * WEEK for offset in range(1, week_count + 1))
    earlier_counts = [count_events(end) for end in ends if end - window >= started_at]
    return count_events(as_of), median(earlier_counts or [0])


def _check_total(
    hours: list[HourlyEventCounts], started_at: datetime, as_of: datetime, threshold: CheckThreshold
) -> CheckResult:
    series = [(hour.first_at, hour.event_count) for hour in hours]
    recent, baseline = _count_recent_and_baseline(
        series, started_at, as_of, RECENT_WINDOW, TOTAL_BASELINE_WEEKS
    )
    if baseline < MIN_TOTAL_BASELINE:
        finding = "The earlier weeks hold too few events to compare the last three days with."
        return CheckResult(CHECK_NAME, "all events", None, None, "skipped", finding)
    ratio, warn_at, fail_at = recent / baseline, threshold.warn_at or 0, threshold.fail_at or 0
    status = "fail" if ratio < fail_at else "warn" if ratio < warn_at else "pass"
    finding = (
        f"The last three days hold {recent:,} events, {ratio:.0%} of the usual {baseline:,.0f}."
    )
    return CheckResult(CHECK_NAME, "all events", ratio, threshold.fail_at, status, finding)


def _to_change_factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def _check_mix(
    group: dict[str, TimeSeries], started_at: datetime, as_of: datetime
) -> Iterator[CheckResult]:
    """Warns of each series that changed last week while another in `group` did not."""
    ratios = {}
    for name, series in group.items():
        recent, baseline = _count_recent_and_baseline(
            series, started_at, as_of, WEEK, MIX_BASELINE_WEEKS
        )
        if baseline >= MIN_MIX_BASELINE:
            ratios[name] = (recent + 1) / baseline
    reference_ratio = min(ratios.values(), key=_to_change_factor, default=1)
    for name, ratio in ratios.items():
        if min(map(_to_change_factor, (ratio, ratio / reference_ratio))) > MAX_CHANGE_FACTOR:
            finding = f"Last week's {name} events are {ratio:.0%} of the usual number."
            yield CheckResult(CHECK_NAME, name, ratio, MAX_CHANGE_FACTOR, "warn", finding)


def _check_peak(
    hours: list[HourlyEventCounts], started_at: datetime, as_of: datetime
) -> Iterator[CheckResult]:
    """Names the latest week, of those that the 28-day features cover, with a peak in trade."""
    purchases = [(hour.first_at, hour.purchase_count) for hour in hours]
    for end in (as_of - offset * WEEK for offset in range(PEAK_LOOKBACK_WEEKS)):
        count, baseline = _count_recent_and_baseline(
            purchases, started_at, end, WEEK, PEAK_BASELINE_WEEKS
        )
        if baseline >= MIN_TOTAL_BASELINE and count > MAX_CHANGE_FACTOR * baseline:
            finding = (
                f"The week to {end:%Y-%m-%d} was a peak, with {count / baseline:.1f} times the "
                "usual purchases. If that trade was real, the models need no retraining: set "
                f"uplift_accept: [{{check: feature_drift, since: {end - WEEK:%Y-%m-%d}, "
                f"until: {end + PEAK_LOOKBACK_WEEKS * WEEK:%Y-%m-%d}, reason: Peak week}}]. "
                "Such a line can be set in advance."
            )
            yield CheckResult(CHECK_NAME, "peak", count / baseline, None, "pass", finding)
            return


def check_event_volume(
    hourly_counts: Sequence[HourlyEventCounts],
    coverage: EventCoverage,
    threshold: CheckThreshold,
    now: datetime | None,
) -> list[CheckResult]:
    """`now=None` skips the freshness check, for a build that is deliberately as of a past time."""
    started_at, last_event_at, as_of = coverage.started_at, coverage.last_event_at, coverage.as_of
    if started_at is None or as_of is None:
        return []
    earliest = as_of - (MIX_BASELINE_WEEKS + 1) * WEEK
    hours = [hour for hour in hourly_counts if hour.first_at >= earliest]
    by_event_type = {
        name: [(hour.first_at, getattr(hour, f"{name}_count")) for hour in hours]
        for name in EVENT_TYPES
    }
    by_device = {
        name: [(hour.first_at, hour.event_count) for hour in hours if hour.is_mobile is is_mobile]
        for name, is_mobile in (("mobile", True), ("desktop", False))
    }
    results = [
        _check_total(hours, started_at, as_of, threshold),
        *_check_peak(hours, started_at, as_of),
        *_check_mix(by_event_type, started_at, as_of),
        *_check_mix(by_device, started_at, as_of),
    ]
    if now and last_event_at and now - last_event_at > RECENT_WINDOW:
        finding = f"The log has stopped moving: its last event is from {last_event_at:%Y-%m-%d}."
        results += [CheckResult(CHECK_NAME, "freshness", None, RECENT_WINDOW.days, "warn", finding)]
    return results
