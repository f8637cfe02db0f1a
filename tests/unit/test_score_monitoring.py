from dataclasses import replace

import pytest
from score_histograms import INITIAL_CALIBRATOR, SELECTED, build_histogram, get_week_start

from persuadable.checks.calibration_drift import check_calibration_drift
from persuadable.checks.score_drift import ScoreShare, check_score_drift, compute_score_drift
from persuadable.propensity.calibration import StoredCalibrator, compute_calibrators
from persuadable.store.choice import SelectedModel

EXPECTED, HIGH = (25, 150), (40, 220)


@pytest.mark.parametrize(
    ("buyer_counts", "status"),
    [
        ([EXPECTED] * 4, "pass"),
        ([HIGH] * 4 + [None], "warn"),
        ([HIGH] * 3 + [EXPECTED], "pass"),
        ([HIGH] * 3 + [None], "skipped"),
    ],
)
def test_only_a_persistent_gap_warns_and_refits(buyer_counts, status):
    histogram = build_histogram(buyer_counts)
    calibrators = compute_calibrators(SELECTED, [], histogram, get_week_start(6), 0.15, 7)
    assert [each.is_new for each in calibrators] == [False] + [True] * (status == "warn")
    (result,) = check_calibration_drift(SELECTED, histogram, calibrators, 0.15, 7)
    assert result.status == status


def test_a_refit_applies_to_later_weeks_only():
    histogram, as_of = build_histogram([HIGH] * 4 + [None]), get_week_start(5)
    initial, refit = compute_calibrators(SELECTED, [], histogram, as_of, 0.15, 7)
    shares = [
        ScoreShare(f"W0{week}", "propensity", 2_000, 0.1, None, week == 5, "propensity")
        for week in (5, 4)
    ]
    closed, latest = compute_score_drift(shares, [SELECTED], histogram, [refit, initial], 0.25)
    assert (closed.mean_predicted, closed.mean_observed) == pytest.approx((0.0875, 0.13))
    assert closed.top_decile_lift == pytest.approx(0.22 / 0.13)
    assert latest.mean_predicted == pytest.approx(0.13, abs=1e-4)
    assert (latest.mean_observed, latest.auc) == (None, None)


def test_a_stored_refit_is_not_repeated_and_others_are_ignored():
    histogram, as_of = build_histogram([HIGH] * 4), get_week_start(5)
    own = StoredCalibrator("shop", SELECTED.model_version, as_of, 0.9, 0.3)
    others = [
        replace(own, dataset="other"),
        replace(own, model_version="propensity-2"),
        replace(own, effective_from=get_week_start(6)),
    ]
    calibrators = compute_calibrators(SELECTED, [*others, own], histogram, as_of, 0.15, 7)
    assert [(each.slope, each.is_new) for each in calibrators] == [(1, False), (0.9, False)]


@pytest.mark.parametrize(("share", "status"), [(0.11, "pass"), (0.13, "warn"), (0.07, "warn")])
def test_score_drift_checks_the_latest_period(share, status):
    shares = [
        ScoreShare("W01", "propensity", 5_000, 0.5, None, False, "propensity"),
        ScoreShare("W02", "propensity", 5_000, share, None, True, "propensity"),
    ]
    histogram = build_histogram([None])
    rows = compute_score_drift(shares, [SELECTED], histogram, [INITIAL_CALIBRATOR], 0.25)
    (result,) = check_score_drift(rows)
    assert result.status == status
    assert "The usual band is 7.5% to 12.5%." in result.finding


def test_without_a_model_there_is_nothing_to_monitor():
    histogram, selected = build_histogram([EXPECTED]).slice(0, 0), SelectedModel()
    shares = [ScoreShare("W01", "propensity", 5_000, 0.5, None, True, "propensity")]
    assert compute_calibrators(selected, [], histogram, None, 0.15, 7) == []
    assert check_calibration_drift(selected, histogram, [], 0.15, 7) == []
    assert compute_score_drift(shares, [selected], histogram, [], 0.25) == []
