"""The rows of `uplift_score_drift`, and the score_drift check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from persuadable.checks.results import CheckResult
from persuadable.config.campaigns import PROPENSITY_SCOPE
from persuadable.ml.reference import ScoreCutoff
from persuadable.propensity.calibration import Calibrator, WeekHistogram, split_histogram
from persuadable.propensity.evaluation import compute_ranking_metrics
from persuadable.store.choice import SelectedModel


@dataclass(frozen=True)
class ScoreShare:
    period: str
    # "propensity", or "uplift: " and the arm.
    score: str
    customer_count: int
    share_above_cutoff: float
    mean_predicted: float | None
    is_latest: bool
    # A campaign's name, or "propensity".
    campaign: str


@dataclass(frozen=True)
class ScoreDrift:
    period: str
    score: str
    model_version: str
    customer_count: int
    is_latest: bool
    share_above_cutoff: float
    band_low: float
    band_high: float
    mean_predicted: float | None
    mean_observed: float | None = None
    auc: float | None = None
    top_decile_lift: float | None = None
    # None for the propensity model.
    campaign: str | None = None


def _compute_margin(reference_share: float, customer_count: int, tolerance: float) -> float:
    """The larger of the relative `tolerance` and three binomial standard errors."""
    variance = max(reference_share * (1 - reference_share), 1 / customer_count) / customer_count
    return max(tolerance * reference_share, 3 * np.sqrt(variance))


def _add_outcomes(
    row: ScoreDrift, week: WeekHistogram, calibrators: Sequence[Calibrator]
) -> ScoreDrift:
    mean_predicted = np.average(week.predict(calibrators), weights=week.customer_count)
    row = replace(row, mean_predicted=mean_predicted)
    if week.buyer_count is None:
        return row
    mean_observed = week.buyer_count.sum() / week.customer_count.sum()
    if not 0 < mean_observed < 1:
        return replace(row, mean_observed=mean_observed)
    auc, lift = compute_ranking_metrics(week.customer_count, week.buyer_count)
    return replace(row, mean_observed=mean_observed, auc=auc, top_decile_lift=lift)


def compute_score_drift(
    shares: Iterable[ScoreShare],
    models: Iterable[SelectedModel],
    histogram: pa.Table,
    calibrators: Sequence[Calibrator],
    tolerance: float,
) -> list[ScoreDrift]:
    """Omits each share whose score has no cut-off in `models`."""
    references = {
        (version.campaign, cutoff.score): (version.model_version, cutoff.reference_share)
        for model in models
        if (version := model.version)
        for cutoff in version.parse_evaluation("cutoffs", ScoreCutoff)
    }
    weeks = {("propensity", week.period): week for week in split_histogram(histogram)}
    rows = []
    for share in sorted(shares, key=lambda share: (share.campaign, share.score, share.period)):
        if (share.campaign, share.score) not in references:
            continue
        model_version, reference_share = references[share.campaign, share.score]
        margin = _compute_margin(reference_share, share.customer_count, tolerance)
        row = ScoreDrift(
            **vars(share),
            model_version=model_version,
            band_low=reference_share - margin,
            band_high=reference_share + margin,
        )
        row = replace(row, campaign=None) if share.campaign == PROPENSITY_SCOPE else row
        week = weeks.get((share.score, share.period))
        rows.append(_add_outcomes(row, week, calibrators) if week else row)
    return rows


def _check_share(row: ScoreDrift) -> CheckResult:
    share, low, high = row.share_above_cutoff, row.band_low, row.band_high
    text = (
        f"{share:.1%} of customers are above the frozen top-10% cut-off of {row.score}. "
        f"The usual band is {max(low, 0):.1%} to {high:.1%}."
    )
    status = "pass" if low <= share <= high else "warn"
    bound, scope = low if share < low else high, row.campaign or PROPENSITY_SCOPE
    return CheckResult("score_drift", row.score, share, bound, status, text, scope=scope)


def check_score_drift(rows: Iterable[ScoreDrift]) -> list[CheckResult]:
    """One result per score, for the latest period."""
    return [_check_share(row) for row in rows if row.is_latest]
