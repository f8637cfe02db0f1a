"""The calibration_drift check of the propensity model."""

from collections.abc import Sequence

import pyarrow as pa

from persuadable.checks.results import CheckResult
from persuadable.propensity.calibration import (
    WINDOW_WEEKS,
    Calibrator,
    measure_gap,
    select_window,
    split_histogram,
)
from persuadable.store.choice import SelectedModel

CHECK_NAME, SUBJECT = "calibration_drift", "propensity"


def check_calibration_drift(
    selected: SelectedModel,
    histogram: pa.Table,
    calibrators: Sequence[Calibrator],
    tolerance: float,
    outcome_days: int,
) -> list[CheckResult]:
    """`tolerance` is the largest relative gap that passes. Without a model there is no result."""
    if (version := selected.version) is None:
        return []
    window = select_window(version, split_histogram(histogram))
    if (gap := measure_gap(window, calibrators, tolerance, outcome_days)) is None:
        text = (
            f"This needs {WINDOW_WEEKS} closed weeks after training, and there are {len(window)}."
        )
        return [CheckResult(CHECK_NAME, SUBJECT, None, tolerance, "skipped", text)]
    text = (
        f"The last {WINDOW_WEEKS} closed weeks had {gap.observed_count:,.0f} buyers, against "
        f"{gap.expected_count:,.0f} predicted ({gap.relative_gap:+.0%})."
    )
    status = "warn" if gap.has_drifted else "pass"
    return [CheckResult(CHECK_NAME, SUBJECT, gap.relative_gap, tolerance, status, text)]
