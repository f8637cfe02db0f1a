"""Cross-fits one spline to all arms, which gives both the outcome and each arm's uplift."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from persuadable.ml.cross_fitting import CrossFitPredictor, map_folds
from persuadable.ml.dataset import CONTROL, ExperimentDataset
from persuadable.ml.predictors import Blend, Predictor, Product
from persuadable.ml.splines.basis import KnotGrid
from persuadable.ml.splines.search import Term, TermSearch

MAX_COLUMNS = 100
# The terms are selected on a sample, and their coefficients fitted on all rows.
SEARCH_ROW_COUNT = 10_000
BLOCK_ROW_COUNT = 20_000
# Where the features explain less of the outcome, the terms cannot be told from noise.
MIN_EXPLAINED_SHARE = 0.2
# The other folds are fitted only if the first one's spline earns this weight in the outcome model.
MIN_WEIGHT = 0.25


@dataclass(frozen=True)
class Spline:
    products: list[Predictor]
    # A (term, arm) array.
    coefficients: np.ndarray

    def combine_arms(self, arm_weights: np.ndarray) -> Predictor:
        """The weighted sum of the arms' outcomes."""
        parts = zip((self.coefficients @ arm_weights).tolist(), self.products, strict=True)
        return Blend(parts=[(weight, product) for weight, product in parts if weight])


class SplineFitter:
    def __init__(self, dataset: ExperimentDataset, relevance: np.ndarray) -> None:
        arm_count = dataset.arm.max() + 1
        # As a (group, arm) mask: all arms, each arm, and the treated arms if there are several.
        treated = [np.arange(arm_count) != CONTROL] if arm_count > 2 else []
        self._groups = np.vstack([np.ones(arm_count), np.eye(arm_count), *treated])
        self._dataset, self._weight = dataset, dataset.stabilised_weight
        columns = np.sort(np.argsort(-relevance, kind="stable")[:MAX_COLUMNS])
        self._grid = KnotGrid(dataset.inputs.features[:SEARCH_ROW_COUNT], columns)

    def _create_product(self, term: Term) -> Predictor:
        factors = list(map(self._grid.create_predictor, term.factors))
        return Product(factors=factors) if factors else Blend(constant=1)

    def fit(self, held_out_fold: int) -> Spline:
        dataset, sample = self._dataset, slice(SEARCH_ROW_COUNT)
        weight = self._weight * (dataset.fold != held_out_fold)
        search = TermSearch(
            self._grid,
            self._groups[:, dataset.arm[sample]],
            dataset.outcome[sample],
            weight[sample],
        )
        terms = search.run([Term(1 + arm) for arm in range(self._groups.shape[1])])
        products = list(map(self._create_product, terms))
        masks = self._groups[[term.group for term in terms]]
        gram = np.zeros((len(terms) + 1,) * 2)
        for start in range(0, len(dataset), BLOCK_ROW_COUNT):
            rows = slice(start, start + BLOCK_ROW_COUNT)
            basis = [product.predict(dataset.inputs[rows]) for product in products]
            block = np.vstack([basis * masks[:, dataset.arm[rows]], dataset.outcome[rows]])
            gram += block * weight[rows] @ block.T
        scale = np.maximum(np.sqrt(gram.diagonal()[:-1]), 1e-30)
        slopes = np.linalg.lstsq(gram[:-1, :-1] / np.outer(scale, scale), gram[:-1, -1] / scale)[0]
        return Spline(products, masks * (slopes / scale)[:, None])


def _compute_blend_weight(
    dataset: ExperimentDataset, baseline: np.ndarray, alternative: np.ndarray
) -> float:
    """The least-squares weight of `alternative` against `baseline`, within [0, 1]."""
    difference = alternative - baseline
    weighted = dataset.stabilised_weight * difference
    slope = weighted @ (dataset.outcome - baseline) / max(weighted @ difference, 1e-300)
    return float(np.clip(slope, 0, 1))


@dataclass(frozen=True)
class CrossFitSpline:
    # In the order of `map_folds`.
    splines: list[Spline]
    # The outcome whatever the arm, and its weight beside the baseline model.
    outcome: CrossFitPredictor
    outcome_weight: float

    @classmethod
    def fit_if_useful(
        cls, dataset: ExperimentDataset, baseline: np.ndarray, relevance: np.ndarray
    ) -> Self | None:
        """`baseline` is another model's out-of-fold outcome. `relevance` ranks the columns."""
        explained_share = 1 - np.var(dataset.outcome - baseline) / np.var(dataset.outcome)
        if not explained_share >= MIN_EXPLAINED_SHARE:
            return None
        fit = functools.cache(SplineFitter(dataset, relevance).fit)
        shares, mask = np.bincount(dataset.arm) / len(dataset), dataset.fold == 0
        rows = dataset.select_rows(mask)
        trial = fit(0).combine_arms(shares).predict(rows.inputs)
        if _compute_blend_weight(rows, baseline[mask], trial) < MIN_WEIGHT:
            return None
        splines = map_folds(fit)
        outcome = CrossFitPredictor.from_predictors([each.combine_arms(shares) for each in splines])
        predicted = outcome.predict(dataset.inputs, dataset.fold)
        return cls(splines, outcome, _compute_blend_weight(dataset, baseline, predicted))

    def create_effect(self, arm: int) -> CrossFitPredictor:
        arms = np.arange(self.splines[0].coefficients.shape[1])
        contrast = 1.0 * (arms == arm) - (arms == CONTROL)
        return CrossFitPredictor.from_predictors([s.combine_arms(contrast) for s in self.splines])
