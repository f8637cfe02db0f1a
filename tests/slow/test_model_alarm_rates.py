"""False-alarm and detection rates of the model checks. `pytest -s` prints them."""

from types import SimpleNamespace

import numpy as np
import pytest
from model_training import MemoryState, create_run, simulate_experiment
from rates import report_rate
from score_histograms import (
    CUSTOMER_COUNTS,
    INITIAL_CALIBRATOR,
    PROBABILITIES,
    SELECTED,
    build_histogram,
)

from persuadable.checks.score_drift import ScoreShare, check_score_drift, compute_score_drift
from persuadable.checks.uplift_quality import check_uplift_quality
from persuadable.ml.calibration import UpliftCalibrator
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.inputs import ModelInput
from persuadable.propensity.calibration import measure_gap, select_window, split_histogram
from persuadable.stats.qini import compute_interval, compute_qini_curve
from persuadable.uplift.segments import set_arm_segments


def test_no_effect_gives_no_segment():
    random, index, alarms = np.random.default_rng(0), np.arange(10_000), []
    for _ in range(600):
        treated, outcome = random.random((2, 10_000)) < [[0.5], [0.1]]
        dataset = ExperimentDataset(
            inputs=ModelInput(np.empty((10_000, 0)), np.full(10_000, 0.1)),
            arm=1 * treated,
            outcome=1.0 * outcome,
            weight=np.full(10_000, 2.0),
            experiment=0 * index,
            unit=index,
            fold=0 * index,
            bucket=0 * index,
            is_test=index < 0,
        )
        arm = SimpleNamespace(calibrator=UpliftCalibrator())
        set_arm_segments(arm, dataset, random.normal(0, 0.1, 10_000), index % 2 == 0, 0.01)
        alarms.append((arm.persuadable_from, arm.sleeping_dog_up_to) != (None, None))
    assert report_rate("segments, no effect", alarms) <= 0.005


def test_pure_noise_gives_no_segment_and_nearly_always_warns():
    statuses = []
    for seed in range(10):
        rows = simulate_experiment(seed=seed, effect=lambda rows: 0)
        selected = MemoryState().select_uplift(rows, learner="auto")
        (arm,) = selected.arms
        assert (arm.persuadable_from, arm.sleeping_dog_up_to) == (None, None)
        statuses.append(check_uplift_quality(selected, create_run(), None, None, 3)[0].status)
    # One 95% interval in forty lies above zero by chance.
    assert statuses.count("warn") >= 8


def test_intervals_cover_the_true_qini_when_the_average_effect_is_zero():
    intervals, expected = [], 0.1 / 4
    for random in map(np.random.default_rng, range(200)):
        score, treated = random.normal(size=5_003), random.random(5_003) < 0.5
        outcome = random.random(5_003) < 0.3 + 0.1 * treated * np.sign(score)
        intervals.append(
            compute_interval(compute_qini_curve(outcome, score, treated).qini_resamples)
        )
    estimate, low, high = np.transpose(intervals)
    assert estimate.mean() == pytest.approx(expected, abs=0.001)
    assert 0.91 < np.mean((low < expected) & (expected < high)) < 0.99


def test_score_drift():
    random, histogram = np.random.default_rng(0), build_histogram([None])
    for bounds, expected in (((0.102, 0.116), 0), ((0.154, 0.171), 1)):
        counts = random.binomial(5_000, random.uniform(*bounds, 2_000))
        shares = [
            ScoreShare("", "propensity", 5_000, each / 5_000, None, True, "propensity")
            for each in counts
        ]
        rows = compute_score_drift(shares, [SELECTED], histogram, [INITIAL_CALIBRATOR], 0.25)
        alarms = [result.status == "warn" for result in check_score_drift(rows)]
        assert report_rate(f"score_drift at {bounds}", alarms) == pytest.approx(expected, abs=0.01)


def has_calibration_alarm(random, relative_gap, week_count):
    """Whether any of `week_count` weekly builds finds drift."""
    counts = random.binomial(CUSTOMER_COUNTS, PROBABILITIES * (1 + relative_gap), (week_count, 2))
    weeks = split_histogram(build_histogram(counts))
    windows = (select_window(SELECTED.version, weeks[: end + 1]) for end in range(week_count))
    gaps = (measure_gap(window, [INITIAL_CALIBRATOR], 0.15, 7) for window in windows)
    return any(gap and gap.has_drifted for gap in gaps)


def test_calibration_drift():
    random = np.random.default_rng(0)
    alarms = [has_calibration_alarm(random, 0, 52) for _ in range(500)]
    assert report_rate("calibration, a steady year", alarms) < 0.02
    alarms = [has_calibration_alarm(random, 0.2, 8) for _ in range(1_000)]
    assert report_rate("calibration, 20% off for 8 weeks", alarms) > 0.92
