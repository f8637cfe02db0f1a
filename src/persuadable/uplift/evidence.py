"""Estimates any contact list's incremental outcome from the out-of-fold uplift by score band."""

import json
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression

from persuadable.ml.cross_fitting import NO_FOLD
from persuadable.ml.dataset import FOLD_COUNT, ExperimentDataset
from persuadable.ml.inputs import PREDICTED_OUTCOME
from persuadable.stats.estimates import BUCKETS
from persuadable.store.registry import ModelVersion

BAND_COUNT = 50
TIE_MODULUS = 1_000_003
# Each fold is ranked by a model of the other folds, which correlates their errors. That adds about
# this share to the variance of the part of an estimate that depends on the ranking.
CROSS_FITTING_INFLATION = 0.3


def compute_band_edges(full_score: np.ndarray, score: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """The inclusive upper bounds of equal bands, with a row per fit in the order of `map_folds`.

    `full_score` is from the fit on all rows, and `score` is out of `fold`.
    """
    fold_scores = [score[fold == index] for index in range(FOLD_COUNT)]
    samples = [full_score, *(each if len(each) else full_score for each in fold_scores)]
    shares = np.arange(1, BAND_COUNT + 1) / BAND_COUNT
    return np.array([np.quantile(each, shares, method="inverted_cdf") for each in samples])


def assign_bands(
    score: np.ndarray, edges: np.ndarray, fold: np.ndarray, tie_breaker: np.ndarray
) -> np.ndarray:
    """A tied score that spans several bands is spread over them by `tie_breaker`."""
    band = np.empty(len(score), int)
    for held_out_fold, bounds in enumerate(edges, start=NO_FOLD):
        mask = fold == held_out_fold
        values = np.minimum(score[mask], bounds[-1])
        first, end = np.searchsorted(bounds, values), np.searchsorted(bounds, values, "right")
        band[mask] = first + tie_breaker[mask] % TIE_MODULUS % np.maximum(end - first, 1)
    return band


def sum_by_band(band: np.ndarray, values: np.ndarray) -> np.ndarray:
    """From two (customer, arm) arrays, the sums of `values` as an (arm, band) array."""
    return np.array([np.bincount(*pair, BAND_COUNT) for pair in zip(band.T, values.T, strict=True)])


def _compute_precision(rows: ExperimentDataset) -> np.ndarray:
    """Weights that keep rows with extreme probabilities from dominating the variance."""
    if rows.is_two_armed:
        return (rows.weight - 1) / rows.weight**2
    sizes = np.bincount(rows.experiment)
    return sizes[rows.experiment] / np.bincount(rows.experiment, rows.weight**2)[rows.experiment]


def _round_values(values: np.ndarray) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


@dataclass(frozen=True)
class ArmEvidence:
    """An entry of the evaluation's `evidence`. Bands are in ascending order of the score."""

    arm: str
    ranking: str
    # By band.
    uplift: list[float]
    # Each bucket's contribution to the error of `uplift`: a flattened (bucket, band) array.
    excess: list[float]
    # By band, the variance of `uplift` if both arms have the same outcome distribution.
    pooled_variance: list[float] = field(default_factory=lambda: [0.0] * BAND_COUNT)
    # From `compute_band_edges`. Without them, the audience's own quantiles are used.
    edges: list[list[float]] = field(default_factory=list)
    # By band, for a team's own score only. It gives the cost of coupons.
    treated_outcome: list[float] = field(default_factory=list)

    @classmethod
    def from_bands(
        cls,
        dataset: ExperimentDataset,
        arm_index: int,
        names: tuple[str, str],
        band: np.ndarray,
        edges: np.ndarray,
    ) -> Self:
        """`names` is the arm and the ranking. `band` must not depend on a row's own outcome."""
        is_compared = dataset.get_comparison_mask(arm_index)
        comparison = dataset.select_rows(is_compared)
        effects = np.zeros(len(dataset))
        effects[is_compared] = comparison.compute_pseudo_outcome() * comparison.weight / 2
        mask = np.isin(dataset.experiment, np.unique(comparison.experiment))
        precision = _compute_precision(dataset)[mask]
        rows, effects, band = dataset.select_rows(mask), effects[mask], band[mask]

        def sum_rows(values: np.ndarray) -> np.ndarray:
            return np.bincount(band, values, BAND_COUNT)

        share = precision / sum_rows(precision)[band]
        means = sum_rows(share * effects)
        cell = rows.bucket * BAND_COUNT + band
        residuals = np.bincount(cell, share * (effects - means[band]), BUCKETS * BAND_COUNT)
        is_compared = is_compared[mask]
        squares = (rows.outcome - rows.inputs.get_column(PREDICTED_OUTCOME)) ** 2
        outcome_variance = sum_rows(is_compared * squares) / np.maximum(sum_rows(is_compared), 1)
        pooled_variance = outcome_variance * sum_rows((is_compared * share * rows.weight) ** 2)
        return cls(
            *names,
            uplift=means.tolist(),
            excess=_round_values(residuals),
            pooled_variance=_round_values(pooled_variance),
            edges=edges.tolist(),
        )


@dataclass(frozen=True)
class Evidence:
    """The evidence of one ranking. Axis 0 of each array is the arm, in order of name.

    A positive `uplift` is a benefit. Each `counts` argument is contacts by arm and band.
    """

    uplift: np.ndarray
    residuals: np.ndarray
    pooled_variance: np.ndarray
    edges: np.ndarray
    # -1 if the highest band has the lowest uplift.
    band_step: int = 1
    treated_outcome: np.ndarray | None = None

    @classmethod
    def from_arms(cls, arms: list[ArmEvidence], outcome_sign: int) -> Self:
        return cls(
            uplift=outcome_sign * np.array([arm.uplift for arm in arms]),
            residuals=np.reshape([arm.excess for arm in arms], (len(arms), BUCKETS, BAND_COUNT)),
            pooled_variance=np.array([arm.pooled_variance for arm in arms]),
            edges=np.array([arm.edges for arm in arms]),
            # A team's own score is highest for those to contact first, whatever the outcome.
            band_step=1 if arms[0].treated_outcome else outcome_sign,
            treated_outcome=np.array([arm.treated_outcome for arm in arms]),
        )

    def assign_bands(self, score: np.ndarray, fold: np.ndarray, hash_key: np.ndarray) -> np.ndarray:
        """The bands of customers' scores, which are a (customer, arm) array."""
        bands = []
        for values, stored in zip(score.T, self.edges, strict=True):
            edges = stored if stored.size else compute_band_edges(values, values, fold)
            bands.append(assign_bands(values, edges, fold, hash_key))
        return np.column_stack(bands)

    def compute_bucket_errors(self, counts: np.ndarray) -> np.ndarray:
        """Each bucket's contribution to the error of the estimate."""
        return np.einsum("akb,ab->k", self.residuals, counts)

    def estimate_increment(self, counts: np.ndarray) -> tuple[float, float]:
        """The incremental outcome, and its standard error."""
        # An arm with few outcomes in some bands understates its own variance there.
        variance = max(
            (self.compute_bucket_errors(counts) ** 2).sum(),
            (self.pooled_variance * counts**2).sum(),
        )
        ranked_counts = counts - counts.mean(axis=1, keepdims=True)
        variance += CROSS_FITTING_INFLATION * (self.pooled_variance * ranked_counts**2).sum()
        return float((self.uplift * counts).sum()), float(np.sqrt(variance))

    def estimate_monotone_increment(self, counts: np.ndarray) -> float:
        """Pools the bands that contradict the ranking, which steadies a short list's estimate."""
        pooled = [isotonic_regression(arm, increasing=self.band_step > 0).x for arm in self.uplift]
        return float((counts * np.array(pooled)).sum())


@dataclass(frozen=True)
class ModelEvidence:
    uplift: Evidence
    propensity: Evidence
    # The number of training rows.
    customer_count: int
    # A team's own scores, by name.
    incumbents: dict[str, Evidence] = field(default_factory=dict)

    @classmethod
    def from_version(cls, version: ModelVersion, outcome_sign: int) -> Self:
        """`outcome_sign` is -1 if a lower outcome is better, and otherwise 1."""
        entries = sorted(version.parse_evaluation("evidence", ArmEvidence), key=lambda e: e.arm)
        rankings = {
            name: Evidence.from_arms([e for e in entries if e.ranking == name], outcome_sign)
            for name in dict.fromkeys(entry.ranking for entry in entries)
        }
        uplift, propensity = rankings.pop("uplift"), rankings.pop("propensity")
        return cls(uplift, propensity, json.loads(version.data)["customer_count"], rankings)
