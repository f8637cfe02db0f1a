"""Uplift as a surface over two columns, plus the shape terms of the other columns.

A surface is a shape along an oblique direction, or a Gaussian process. Its posterior needs only
the sums in each cell of a grid, so it is averaged over every direction and length scale.
"""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, softmax

from persuadable.ml.predictors import Blend, Grid
from persuadable.ml.quantile_binner import NORMAL_SCORES, QUANTILE_COUNT
from persuadable.uplift.learners.auto.dictionary import build_dictionary
from persuadable.uplift.learners.auto.posterior import (
    compute_ridge_posterior,
    compute_slab_posterior,
    sum_evidence,
)
from persuadable.uplift.learners.auto.pseudo_outcome import Fit, WeightedPseudoOutcome
from persuadable.uplift.learners.auto.shapes import ShapeFit, ShapeSearch

MAX_COLUMNS = 3
# The log prior odds of each kind of surface, against the other forms.
SURFACE_PRIOR = -1
SIDE = 32
CELL_BY_QUANTILE = np.arange(QUANTILE_COUNT) * SIDE // QUANTILE_COUNT
CELL_SCORES = NORMAL_SCORES.reshape(SIDE, -1).mean(axis=1)
ANGLES = np.radians([angle + quadrant for quadrant in (0, 90) for angle in range(15, 80, 10)])
LENGTH_SCALES = (0.9, 1.8)
BASIS_SIZE = 48
OBLIQUE_SHAPES = build_dictionary(32, 8)


def _build_projections() -> np.ndarray:
    """The quantile of each cell along each direction, as an (angle, cell) array."""
    x, y = (each.ravel() for each in np.meshgrid(CELL_SCORES, CELL_SCORES, indexing="ij"))
    ranks = ndtr((np.outer(np.cos(ANGLES), x) + np.outer(np.sin(ANGLES), y)) / 1.1)
    return (ranks * QUANTILE_COUNT).astype(int)


def _build_curve_basis(length_scale: float) -> np.ndarray:
    """The leading eigenfunctions of a Matérn 5/2 process, scaled by their standard deviations."""
    distance = np.sqrt(5) * np.abs(CELL_SCORES[:, None] - CELL_SCORES) / length_scale
    eigenvalues, eigenvectors = np.linalg.eigh((1 + distance + distance**2 / 3) * np.exp(-distance))
    return eigenvectors[:, -10:] * np.sqrt(eigenvalues[-10:])


@functools.cache
def _build_surface_bases() -> np.ndarray:
    """A (length scale, cell, function) array."""
    bases = []
    for length_scale in LENGTH_SCALES:
        basis = np.kron(*[_build_curve_basis(length_scale)] * 2)
        bases.append(basis[:, np.argsort((basis**2).sum(axis=0), kind="stable")[-BASIS_SIZE:]])
    return np.array(bases)


PROJECTIONS = _build_projections()


def _fit_oblique(
    gradient: np.ndarray, precision: np.ndarray, outcome_sd: float
) -> tuple[float, np.ndarray]:
    shapes, total = OBLIQUE_SHAPES.shapes, precision.sum()
    gradients, precisions = (
        np.array([np.bincount(each, sums, QUANTILE_COUNT) for each in PROJECTIONS])
        for sums in (gradient, precision)
    )
    means = precisions @ shapes / total
    information = np.maximum(precisions @ OBLIQUE_SHAPES.squares - total * means**2, 0)
    score = gradients @ shapes - means * gradient.sum()
    evidence, size = compute_slab_posterior(score, information, outcome_sd)
    joint = evidence + OBLIQUE_SHAPES.log_prior - np.log(len(ANGLES))
    coefficients = softmax(joint) * size
    effects = np.take_along_axis(coefficients @ shapes.T, PROJECTIONS, axis=1)
    return sum_evidence(joint), effects.sum(axis=0) - (coefficients * means).sum()


def _fit_smooth(
    gradient: np.ndarray, precision: np.ndarray, outcome_sd: float
) -> tuple[float, np.ndarray]:
    bases, total = _build_surface_bases(), precision.sum()
    bases = bases - (precision @ bases / total)[:, None]
    evidence, slopes = compute_ridge_posterior(
        gradient @ bases, bases.mT * precision @ bases, total, outcome_sd
    )
    return sum_evidence(evidence) - np.log(len(bases)), softmax(evidence) @ np.matvec(bases, slopes)


def iter_surface_fits(
    search: ShapeSearch, pseudo_outcome: WeightedPseudoOutcome, shapes: ShapeFit
) -> Iterator[Fit]:
    """One fit for each pair of the leading columns of `shapes`, without that pair's terms."""
    binner, precision = search.binner, pseudo_outcome.precision
    ranked = dict.fromkeys(shapes.columns + [c for term in shapes.terms for c in term.columns])
    pair_count = math.comb(len(binner.keys), 2)
    for pair in itertools.combinations(list(ranked)[:MAX_COLUMNS], 2):
        others = [
            term
            for term in shapes.terms
            if term.evidence > 0 and {*pair}.isdisjoint(term.columns[: len(term.gate) + 1])
        ]
        rest = search.combine_terms(pseudo_outcome, others)
        first, second = (CELL_BY_QUANTILE.take(binner.quantiles[:, column]) for column in pair)
        gradient, cell = precision * (pseudo_outcome.target - rest.fitted), first * SIDE + second
        gradients, precisions = (np.bincount(cell, each, SIDE**2) for each in (gradient, precision))
        fits = [
            fit(gradients, precisions, pseudo_outcome.outcome_sd)
            for fit in (_fit_oblique, _fit_smooth)
        ]
        evidence, values = zip(*fits, strict=True)
        grid = Grid(
            axes=[binner.create_lookup(column, CELL_BY_QUANTILE) for column in pair],
            values=(softmax(evidence) @ np.array(values)).reshape(SIDE, SIDE).tolist(),
        )
        total = rest.evidence + sum_evidence(evidence) + SURFACE_PRIOR - np.log(pair_count)
        yield Fit(Blend(parts=[(1, rest.predictor), (1, grid)]), total)
