"""Uplift as one effect per component of a Gaussian mixture of the features."""

import functools

import numpy as np
from threadpoolctl import threadpool_limits

from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.inputs import PREDICTED_OUTCOME
from persuadable.ml.predictors import Lookup, Mixture
from persuadable.ml.quantile_binner import QuantileBinner
from persuadable.uplift.learners.auto.pseudo_outcome import Fit, WeightedPseudoOutcome
from persuadable.uplift.learners.auto.ridge import RidgeSolver

MAX_COMPONENTS = 6
MAX_COLUMNS = 5
SAMPLE_SIZE = 5_000
# As a share of the highest relevance to the outcome.
MIN_RELEVANCE = 0.03


class MixtureFitter:
    """All of `scales` share the clusters."""

    def __init__(
        self, binner: QuantileBinner, scales: list[WeightedPseudoOutcome], rows: ExperimentDataset
    ) -> None:
        self._binner, self._scales, self._rows = binner, scales, rows
        feature_columns = np.flatnonzero([key != PREDICTED_OUTCOME for key in binner.keys])
        relevance = binner.compute_relevance(rows.outcome, rows.weight)[feature_columns]
        self._relevant_columns = [
            int(feature_columns[index])
            for index in np.argsort(-relevance)
            if relevance[index] >= MIN_RELEVANCE * relevance.max()
        ]
        self._get_basis = functools.cache(self._build_basis)

    def _build_axis(self, column: int) -> Lookup:
        """Uses arcsinh-compressed values, because ranks would remove the gaps between clusters."""
        edges = self._binner.edges[column].astype(float)
        values = np.append(edges[:1], edges) if len(edges) >= 3 else np.arange(len(edges) + 1.0)
        values = 2 * np.arcsinh((values - np.median(values)) / (2 * values.std() or 1))
        key = self._binner.keys[column]
        return Lookup(feature=key, edges=edges.tolist(), values=values.tolist())

    def _build_basis(self, columns: tuple[int, ...]) -> tuple[Mixture, list[RidgeSolver]]:
        from sklearn.mixture import GaussianMixture

        axes = [self._build_axis(column) for column in columns]
        points = np.column_stack([axis.predict(self._rows.inputs[:SAMPLE_SIZE]) for axis in axes])
        component_count = min(MAX_COMPONENTS, len(np.unique(points, axis=0)))
        density = GaussianMixture(
            component_count, covariance_type="diag", reg_covar=0.02, random_state=0
        )
        with threadpool_limits(1, "openmp"):
            density.fit(points)
        # Each component's log density is linear in the features and their squares.
        means, precisions = density.means_, density.precisions_
        loadings = np.hstack([means * precisions, -precisions / 2])
        normalisers = (np.log(precisions) - means**2 * precisions).sum(axis=1) / 2
        offsets = np.log(density.weights_) + normalisers
        mixture = Mixture(
            axes=axes, loadings=loadings.tolist(), offsets=offsets.tolist(), effects=[]
        )
        basis = mixture.predict_memberships(self._rows.inputs).astype(np.float32)
        fold, identity = self._rows.fold, np.eye(component_count)
        return mixture, RidgeSolver.from_basis(basis.__getitem__, self._scales, fold, identity)

    def fit(self, held_out_fold: int, columns: list[int]) -> list[Fit]:
        """Clusters on the first three features in `columns`, and on those that predict outcome."""
        features = [each for each in columns if self._binner.keys[each] != PREDICTED_OUTCOME][:3]
        selected = list(dict.fromkeys(features + self._relevant_columns))[:MAX_COLUMNS]
        mixture, solvers = self._get_basis(tuple(sorted(selected)))
        # Half the price of choosing a column, since many were chosen for the outcome.
        penalty = len(features) * np.log(len(self._binner.keys)) / 2
        return [
            Fit(
                mixture.model_copy(update={"effects": (slopes + mean).tolist()}), evidence - penalty
            )
            for slopes, mean, evidence in (solver.solve(held_out_fold) for solver in solvers)
        ]
