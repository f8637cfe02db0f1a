"""Selects a spline's terms by forward passes and backward elimination, under least squares.

Each pass refits every coefficient, and offers each factor other knots and shapes. So a term that
only stood in for a better one is dropped once that is found.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from persuadable.ml.splines.basis import BIN_COUNT, Factor, KnotGrid, Shape

MAX_DEGREE = 3
MAX_TERMS = 120
MAX_PASSES = 12
MAX_TERMS_PER_PASS = 12
MAX_PARENTS = 250
SHORTLIST_SIZE = 400
MIN_ROWS_PER_TERM = 5
# A term must lower the deviance by about twice the log of the number of terms that it beat.
TERM_PENALTY, FACTOR_PENALTY, LINEAR_DISCOUNT = 11, 3, 4
# The forward step is more lenient, because some terms pay only together.
FORWARD_PENALTY_SHARE = 0.8


class Term(NamedTuple):
    """The product of `factors` in the arms of `group`, and 0 in the others. Group 0 has all."""

    group: int
    factors: tuple[Factor, ...] = ()

    @property
    def penalty(self) -> float:
        if not self.factors:
            return 0
        is_linear = any(factor.shape == Shape.LINEAR for factor in self.factors)
        return TERM_PENALTY + FACTOR_PENALTY * len(self.factors) - LINEAR_DISCOUNT * is_linear

    def add_factor(self, *factor: int) -> Term:
        return Term(self.group, tuple(sorted([*self.factors, Factor(*map(int, factor))])))

    def iter_reductions(self) -> Iterator[tuple[Term, Factor]]:
        """The term without each factor in turn, and that factor."""
        for index, factor in enumerate(self.factors):
            yield Term(self.group, self.factors[:index] + self.factors[index + 1 :]), factor


class TermSearch:
    """`groups` is a (group, row) mask. A row with zero `weight` is held out."""

    def __init__(
        self, grid: KnotGrid, groups: np.ndarray, outcome: np.ndarray, weight: np.ndarray
    ) -> None:
        self._grid, self._group_count = grid, len(groups)
        self._roots = groups * np.sqrt(weight)
        self._target = (outcome - np.average(outcome, weights=weight)) * self._roots[0]
        self._row_count = np.count_nonzero(weight)
        self._inverse_norms: dict[Term, np.ndarray] = {}

    def _build_matrix(self, terms: list[Term], dtype: type = float) -> np.ndarray:
        """A (row, term) array, in which each row is scaled by the root of its weight."""
        evaluate = functools.cache(self._grid.evaluate)
        matrix: np.ndarray = np.empty((len(self._target), len(terms)), dtype, order="F")
        for column, term in zip(matrix.T, terms, strict=True):
            column[:] = functools.reduce(
                np.multiply, map(evaluate, term.factors), self._roots[term.group]
            )
        return matrix

    def _list_parents(self, terms: list[Term]) -> list[Term]:
        """The terms that may take one more factor, those that are nearest the model first."""
        groups = range(self._group_count)
        reductions = [reduced for term in terms for reduced, _ in term.iter_reductions()]
        own = [*map(Term, groups), *reductions, *(t for t in terms if len(t.factors) < MAX_DEGREE)]
        moved = [Term(g, t.factors) for t in own for g in (groups if t.group == 0 else [0])]
        return list(dict.fromkeys(own + moved))[:MAX_PARENTS]

    def _list_candidates(self, terms: list[Term], residual: np.ndarray) -> list[Term]:
        """A shortlist by the gain that each term would have if the others stayed fixed."""
        parents = self._list_parents(terms)
        matrix = self._build_matrix(parents)
        if new := [i for i, parent in enumerate(parents) if parent not in self._inverse_norms]:
            norms = np.moveaxis(self._grid.compute_inverse_norms(matrix[:, new] ** 2), -1, 0)
            self._inverse_norms |= zip((parents[index] for index in new), norms, strict=True)
        self._inverse_norms = {parent: self._inverse_norms[parent] for parent in parents}
        slopes = residual @ matrix / np.maximum((matrix**2).sum(axis=0), 1e-30)
        gains = self._grid.compute_products(matrix * (residual[:, None] - matrix * slopes)) ** 2
        gains *= np.stack(list(self._inverse_norms.values()), axis=-1)
        best_gains, best_knots = gains.max(axis=2), gains.argmax(axis=2)
        top = np.argsort(-best_gains, axis=None, kind="stable")[:SHORTLIST_SIZE]
        options = [
            (parents[index], column, shape, best_knots[shape, column, index])
            for shape, column, index in zip(*np.unravel_index(top, best_gains.shape), strict=True)
        ]
        indices = {parent: index for index, parent in enumerate(parents)}
        for parent, (column, shape, knot) in (p for t in terms for p in t.iter_reductions()):
            if shape != Shape.LINEAR:
                options += [(parent, column, shape, (knot + step) % BIN_COUNT) for step in (-1, 1)]
            if (index := indices.get(parent)) is not None:
                options += [(parent, column, s, best_knots[s, column, index]) for s in Shape]
        children = [
            parent.add_factor(column, shape, knot)
            for parent, column, shape, knot in options
            if self._grid.is_knot[column, knot]
        ]
        return sorted({*parents, *children} - {*terms})

    def _add_terms(self, terms: list[Term]) -> list[Term]:
        """Orthogonal least squares among the shortlist."""
        basis = np.linalg.qr(self._build_matrix(terms)).Q
        residual = self._target - basis @ (basis.T @ self._target)
        candidates = self._list_candidates(terms, residual)
        matrix, basis = self._build_matrix(candidates, np.float32), basis.astype(np.float32)
        is_allowed = np.count_nonzero(matrix, axis=0) >= MIN_ROWS_PER_TERM
        min_norms = 1e-4 * (matrix**2).sum(axis=0)
        matrix -= basis @ (basis.T @ matrix)
        norms, products = (matrix**2).sum(axis=0, dtype=float), residual @ matrix
        penalties = FORWARD_PENALTY_SHARE * np.array([term.penalty for term in candidates])
        directions: list[np.ndarray] = []
        terms, min_score = list(terms), 0.0
        while len(directions) < MAX_TERMS_PER_PASS and len(terms) < MAX_TERMS:
            variance = self._estimate_variance(residual @ residual, len(terms))
            gains = products**2 / np.maximum(norms, 1e-30) / variance
            scores = np.where(is_allowed & (norms > min_norms), gains - penalties, 0)
            if scores[best := scores.argmax()] <= min_score:
                break
            # A much weaker term waits for the next pass, which may shortlist a better one.
            min_score = min_score or scores[best] / 10
            direction = matrix[:, best].astype(float)
            for earlier in directions:
                direction -= earlier * (earlier @ direction)
            directions.append(direction := direction / np.linalg.norm(direction))
            loadings, step = direction.astype(np.float32) @ matrix, direction @ residual
            residual -= step * direction
            products -= step * loadings
            norms -= loadings**2
            is_allowed[best] = False
            terms.append(candidates[best])
        return terms

    def _estimate_variance(self, residual_sum: float, term_count: int) -> float:
        """The floor ends the search on an outcome without noise."""
        floor = 1e-8 * (self._target @ self._target)
        return max(residual_sum, floor, 1e-300) / (self._row_count - term_count)

    def _drop_terms(self, terms: list[Term]) -> tuple[list[Term], float]:
        """Returns the terms that earn their penalty, and their penalised deviance."""
        matrix = self._build_matrix(terms)
        matrix /= np.maximum(np.linalg.norm(matrix, axis=0), 1e-30)
        inverse = np.linalg.inv(matrix.T @ matrix + 1e-9 * np.eye(len(terms)))
        slopes = inverse @ (matrix.T @ self._target)
        residual_sum = ((self._target - matrix @ slopes) ** 2).sum()
        variance = self._estimate_variance(residual_sum, len(terms))
        penalties, is_kept = np.array([term.penalty for term in terms]), np.ones(len(terms), bool)
        while True:
            losses = slopes**2 / np.maximum(inverse.diagonal(), 1e-30)
            scores = np.where(is_kept & (penalties > 0), losses / variance - penalties, 0)
            if scores[worst := scores.argmin()] >= 0:
                break
            residual_sum, is_kept[worst] = residual_sum + losses[worst], False
            loadings = inverse[worst] / inverse[worst, worst]
            slopes = slopes - loadings * slopes[worst]
            inverse = inverse - np.outer(loadings, inverse[worst])
        deviance = self._row_count * np.log(self._estimate_variance(residual_sum, 0))
        kept = [term for term, flag in zip(terms, is_kept, strict=True) if flag]
        return kept, deviance + penalties[is_kept].sum()

    def run(self, intercepts: list[Term]) -> list[Term]:
        terms, deviance = intercepts, np.inf
        for _ in range(MAX_PASSES):
            previous_deviance = deviance
            terms, deviance = self._drop_terms(self._add_terms(terms))
            if deviance > previous_deviance - FACTOR_PENALTY:
                break
        return terms
