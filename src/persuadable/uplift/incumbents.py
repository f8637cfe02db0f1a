"""A team's own scores, from `uplift_experiment.scores`, as rankings beside the model's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from persuadable.config.settings import Learner, Settings
from persuadable.errors import ConfigurationError
from persuadable.ingest.columns import build_column_name
from persuadable.ml.dataset import ExperimentDataset
from persuadable.uplift.evidence import BAND_COUNT, ArmEvidence, assign_bands, compute_band_edges

# The learners, rankings and policies of the tables that the scores join.
RESERVED_NAMES = {
    *get_args(Learner),
    "uplift",
    "propensity",
    "random",
    "everyone",
    "nobody",
    "curve",
}
MAX_COVERAGE_Z, MAX_COVERAGE_GAP = 5, 0.02


def map_score_columns(settings: Settings) -> dict[str, str]:
    """Each score's column in the training set, by its name in the outputs."""
    return {
        f"{name} (yours)" if name in RESERVED_NAMES else name: build_column_name("score", name)
        for name in (settings.experiment.scores if settings.experiment else [])
    }


def check_scores(dataset: ExperimentDataset) -> None:
    """A score that only one arm has would rank customers by their arm."""
    for name, mask, score in iter_scored_rows(dataset):
        rows, has_score = dataset.select_rows(mask), 1.0 * np.isfinite(score)
        for arm in np.unique(rows.arm[rows.is_treated]):
            comparison = rows.get_comparison_mask(arm)
            (treated, treated_error), (control, control_error) = (
                rows.estimate_mean(has_score, comparison & side)
                for side in (rows.is_treated, ~rows.is_treated)
            )
            margin = MAX_COVERAGE_Z * np.hypot(treated_error, control_error)
            if abs(treated - control) > max(margin, MAX_COVERAGE_GAP):
                raise ConfigurationError(
                    f'uplift_experiment.scores: "{name}" has a value for {treated:.0%} of a '
                    f"treated arm and {control:.0%} of control, so the arms cannot be compared by "
                    "it. Give the scores as they were before the campaign, or remove that name."
                )


def iter_scored_rows(dataset: ExperimentDataset) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each score's name, the mask of the experiments that have it, and its values there.

    A sent list has no scores. Within an experiment, a missing score ranks last.
    """
    for name, score in dataset.scores.items():
        is_missing = np.isnan(score)
        mask = np.isin(dataset.experiment, dataset.experiment[~is_missing])
        if mask.any():
            yield name, mask, np.where(is_missing, -np.inf, score)[mask]


def iter_incumbent_evidence(dataset: ExperimentDataset, arms: list[str]) -> Iterator[ArmEvidence]:
    """`dataset` has the predicted outcome. A score gives evidence only if it covers every arm."""
    for name, mask, score in iter_scored_rows(dataset):
        rows = dataset.select_rows(mask)
        if len(np.unique(rows.arm)) <= len(arms):
            continue
        # No fold's model made the score, so all folds have the same bands.
        edges = compute_band_edges(score, score[:0], rows.fold[:0])
        band = assign_bands(score, edges, rows.fold, rows.unit)
        for index, arm in enumerate(arms, start=1):
            weight = rows.weight * (rows.arm == index)
            totals, sizes = (np.bincount(band, weight * v, BAND_COUNT) for v in (rows.outcome, 1))
            mean = np.full(BAND_COUNT, totals.sum() / sizes.sum())
            yield replace(
                ArmEvidence.from_bands(rows, index, (arm, name), band, np.empty(0)),
                treated_outcome=np.divide(totals, sizes, out=mean, where=sizes > 0).tolist(),
            )
