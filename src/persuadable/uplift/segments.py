"""Decides which segments an arm's out-of-fold scores give evidence for."""

import numpy as np
from scipy.special import ndtri

from persuadable.ml.calibration import fit_decile_calibrator
from persuadable.ml.dataset import ExperimentDataset
from persuadable.stats.bins import assign_deciles
from persuadable.stats.estimates import ALPHA
from persuadable.uplift.model import ArmModel, UpliftModel, UpliftPrediction

MIN_SEGMENT_Z = 3.89
# An effect is small below this share of the largest effect of any decile, where a segment has a
# clear effect, or below SMALL_RELATIVE_EFFECT times the control mean.
SMALL_EFFECT_SHARE = 0.25
SMALL_RELATIVE_EFFECT = 0.1
MIN_SEGMENT_SIZE = 100


def _find_clear_tail(
    rows: ExperimentDataset, raw: np.ndarray, is_large: np.ndarray, sign: int
) -> np.ndarray:
    """The longest run of outer deciles whose uplift clearly has `sign`. `is_large` is by decile."""
    decile, target = assign_deciles(raw), rows.compute_pseudo_outcome()
    for index in np.flatnonzero(is_large)[::sign]:
        in_tail = sign * decile >= sign * index
        if sign * rows.compute_z_score(target, in_tail) > MIN_SEGMENT_Z:
            return in_tail
    return np.zeros(len(rows), bool)


def _find_bound(raw: np.ndarray, in_tail: np.ndarray, sign: int) -> float | None:
    if not in_tail.any():
        return None
    return -sign * 1e30 if in_tail.all() else float(sign * (sign * raw[in_tail]).min())


def _is_equivalent_to_zero(rows: ExperimentDataset, mask: np.ndarray, margin: float) -> bool:
    """Two one-sided tests (TOST) of the mean uplift in `mask`."""
    if mask.sum() < MIN_SEGMENT_SIZE:
        return False
    mean, error = rows.estimate_mean(rows.compute_pseudo_outcome(), mask)
    return bool(abs(mean) + ndtri(1 - ALPHA) * error < margin)


def set_arm_segments(
    arm: ArmModel,
    rows: ExperimentDataset,
    raw: np.ndarray,
    is_above_mean: np.ndarray,
    min_margin: float,
) -> None:
    calibrator = fit_decile_calibrator(raw, rows.compute_pseudo_outcome(), rows.weight)
    effects = np.array(calibrator.calibrated)
    large_effect = SMALL_EFFECT_SHARE * np.abs(effects).max()
    uplift = arm.calibrator.transform(raw)
    is_raised, is_lowered = (
        _find_clear_tail(rows, raw, sign * effects > large_effect, sign)
        & (sign * uplift > large_effect)
        for sign in (1, -1)
    )
    arm.persuadable_from = _find_bound(raw, is_raised, 1)
    arm.sleeping_dog_up_to = _find_bound(raw, is_lowered, -1)
    margin = float(max(min_margin, large_effect * (is_raised | is_lowered).any()))
    is_small = ~is_raised & ~is_lowered & (np.abs(uplift) < margin)
    arm.small_effect_above_mean, arm.small_effect_below_mean = (
        margin * _is_equivalent_to_zero(rows, is_small & side, margin)
        for side in (is_above_mean, ~is_above_mean)
    )


def set_segments(
    model: UpliftModel, dataset: ExperimentDataset, out_of_fold: UpliftPrediction
) -> None:
    """Sets the segment bounds of each arm of `model`, which was fitted on `dataset`."""
    mean = model.control_mean
    min_margin = SMALL_RELATIVE_EFFECT * (min(mean, 1 - mean) if model.is_binary else abs(mean))
    for index, (name, arm) in enumerate(model.arms.items(), start=1):
        mask = dataset.get_comparison_mask(index)
        raw, control_outcome = out_of_fold.raw_uplift[name][mask], out_of_fold.control_outcome[mask]
        set_arm_segments(arm, dataset.select_rows(mask), raw, control_outcome > mean, min_margin)
