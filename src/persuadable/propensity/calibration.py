"""Compares weekly predicted and observed purchases, and recalibrates on a persistent gap."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

import numpy as np
import pyarrow as pa

from persuadable.propensity.model import PlattScaling, PropensityModel, fit_platt_scaling
from persuadable.store.choice import SelectedModel
from persuadable.store.registry import ModelVersion

# A gap is persistent if it exceeds `MIN_WEEKLY_GAP`, with one sign, in each of this many weeks.
WINDOW_WEEKS = 4
MIN_WEEKLY_GAP = 0.05
# The `effective_from` of the calibrator that was fitted with the model. It precedes any as-of time.
INITIAL_EFFECTIVE_FROM = datetime(1980, 1, 1)


@dataclass(frozen=True)
class StoredCalibrator:
    """A row of the `calibrators` state table."""

    dataset: str
    model_version: str
    effective_from: datetime
    slope: float
    intercept: float


@dataclass(frozen=True)
class Calibrator:
    model_version: str
    effective_from: datetime
    slope: float
    intercept: float
    # Whether it was fitted in this build, and is not stored yet.
    is_new: bool = False


@dataclass(frozen=True)
class WeekHistogram:
    """One week's counts by raw score, in ascending order."""

    as_of: datetime
    period: str
    raw_score: np.ndarray
    customer_count: np.ndarray
    # None while the outcome window is open.
    buyer_count: np.ndarray | None

    def predict(self, calibrators: Sequence[Calibrator]) -> np.ndarray:
        """Uses the calibrator in effect at `as_of`, so a refit changes no earlier week."""
        initial, *refits = sorted(calibrators, key=attrgetter("effective_from"))
        current = [initial, *(each for each in refits if each.effective_from <= self.as_of)][-1]
        scaling = PlattScaling(slope=current.slope, intercept=current.intercept)
        return scaling.transform(self.raw_score)


@dataclass(frozen=True)
class CalibrationGap:
    observed_count: float
    expected_count: float
    relative_gap: float
    # Whether the gap is persistent, above the tolerance, and above three standard errors.
    has_drifted: bool


def split_histogram(histogram: pa.Table) -> list[WeekHistogram]:
    """`histogram` has a column for each field of `WeekHistogram`. The weeks are in time order."""
    frame = histogram.to_pandas().sort_values("raw_score")
    return [
        WeekHistogram(
            as_of.to_pydatetime(),
            period,
            rows.raw_score.to_numpy(),
            rows.customer_count.to_numpy(),
            None if rows.buyer_count.isna().any() else rows.buyer_count.to_numpy(float),
        )
        for (as_of, period), rows in frame.groupby(["as_of", "period"])
    ]


def select_window(version: ModelVersion, weeks: Sequence[WeekHistogram]) -> list[WeekHistogram]:
    """Up to `WINDOW_WEEKS` of the latest closed weeks that follow the training weeks."""
    trained_until = datetime.fromisoformat(json.loads(version.data)["train"][-1])
    closed = [week for week in weeks if week.buyer_count is not None]
    return [week for week in closed if week.as_of > trained_until][-WINDOW_WEEKS:]


def _get_buyer_counts(window: Sequence[WeekHistogram]) -> list[np.ndarray]:
    return [week.buyer_count for week in window if week.buyer_count is not None]


def measure_gap(
    window: Sequence[WeekHistogram],
    calibrators: Sequence[Calibrator],
    tolerance: float,
    outcome_days: int,
) -> CalibrationGap | None:
    """Returns None if `window` has fewer than `WINDOW_WEEKS` weeks."""
    if len(window) < WINDOW_WEEKS:
        return None
    predictions = [(week.predict(calibrators), week.customer_count) for week in window]
    expected = np.array([probability @ count for probability, count in predictions])
    observed = np.array([count.sum() for count in _get_buyer_counts(window)])
    # Outcome windows longer than a week overlap, and count one purchase several times.
    variance = sum((p * (1 - p)) @ count for p, count in predictions) * math.ceil(outcome_days / 7)
    weekly_gaps, gap = observed / expected - 1, observed.sum() / expected.sum() - 1
    is_persistent = weekly_gaps.min() > MIN_WEEKLY_GAP or weekly_gaps.max() < -MIN_WEEKLY_GAP
    is_large = abs(gap) > max(tolerance, 3 * np.sqrt(variance) / expected.sum())
    return CalibrationGap(observed.sum(), expected.sum(), gap, bool(is_persistent and is_large))


def compute_calibrators(
    selected: SelectedModel,
    stored: Sequence[StoredCalibrator],
    histogram: pa.Table,
    as_of: datetime | None,
    tolerance: float,
    outcome_days: int,
) -> list[Calibrator]:
    """The model's initial calibrator, its stored refits, and a new refit if it has drifted.

    `stored` may hold the rows of other data sets and versions.
    """
    if (version := selected.version) is None or as_of is None:
        return []
    name = version.model_version
    initial = PropensityModel.model_validate_json(version.served_fit).calibrator
    calibrators = [Calibrator(name, INITIAL_EFFECTIVE_FROM, initial.slope, initial.intercept)]
    calibrators += [
        Calibrator(name, row.effective_from, row.slope, row.intercept)
        for row in sorted(stored, key=attrgetter("effective_from"))
        if (row.dataset, row.model_version) == (version.dataset, name)
        and row.effective_from <= as_of
    ]
    window = select_window(version, split_histogram(histogram))
    gap = measure_gap(window, calibrators, tolerance, outcome_days)
    # A refit is replaced only after it has been in effect for a whole window.
    if gap and gap.has_drifted and calibrators[-1].effective_from <= window[0].as_of:
        refit = fit_platt_scaling(
            np.concatenate([week.raw_score for week in window]),
            np.concatenate(_get_buyer_counts(window)),
            np.concatenate([week.customer_count for week in window]),
        )
        calibrators.append(Calibrator(name, as_of, refit.slope, refit.intercept, is_new=True))
    return calibrators
