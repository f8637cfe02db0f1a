"""The ledger_shortfall check: compares the latest sent lists' measured and predicted profit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from persuadable.checks.results import CheckResult, CheckThreshold
from persuadable.stats.estimates import Z_95

CHECK_NAME = "ledger_shortfall"
RECENT_RELEASE_COUNT = 2
# The shortfall that warns, in standard errors. It is persistent if every recent release has one.
CRITICAL_VALUE, PERSISTENT_CRITICAL_VALUE = 3, 2


@dataclass(frozen=True)
class ReleaseProfit:
    """The profit columns of a closed row of `uplift_ledger`."""

    sent_at: datetime
    promised_profit: float | None
    delivered_profit: float | None
    delivered_profit_ci_high: float | None


def check_ledger_shortfall(
    ledger: Sequence[ReleaseProfit], threshold: CheckThreshold
) -> CheckResult:
    """`threshold.warn_at` is the tolerated shortfall, as a share of the promised profit."""
    measured = [row for row in ledger if None not in vars(row).values()]
    recent = sorted(measured, key=lambda row: row.sent_at)[-RECENT_RELEASE_COUNT:]
    if not recent:
        finding = (
            "No sent list has closed its outcome window yet. Confirm each one with uplift_sent."
        )
        return CheckResult(CHECK_NAME, "profit", None, threshold.warn_at, "skipped", finding)
    promised = np.array([row.promised_profit for row in recent], float)
    delivered = np.array([row.delivered_profit for row in recent], float)
    upper_bound = np.array([row.delivered_profit_ci_high for row in recent], float)
    shortfall = (promised - delivered).sum()
    standard_error = np.linalg.norm(upper_bound - delivered) / Z_95
    is_persistent = len(recent) == RECENT_RELEASE_COUNT and (delivered < promised).all()
    critical_value = PERSISTENT_CRITICAL_VALUE if is_persistent else CRITICAL_VALUE
    tolerance = (threshold.warn_at or 0) * promised.sum()
    status = "warn" if shortfall > max(tolerance, critical_value * standard_error) else "pass"
    finding = (
        f"The latest {len(recent)} sent lists promised {promised.sum():,.0f} and delivered "
        f"{delivered.sum():,.0f}."
    )
    share = shortfall / promised.sum() if promised.sum() > 0 else None
    return CheckResult(CHECK_NAME, "profit", share, threshold.warn_at, status, finding)
