"""Uplift as a sparse sum of shape terms, fitted by backfitting.

A term is a step, ramp, bump or band in one column, optionally multiplied by a gate, which is a
product of such shapes. Each term is the posterior mean over all shapes under a spike-and-slab
prior, so it shrinks toward zero when the evidence is weak.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from persuadable.ml.predictors import Blend, Predictor, Product
from persuadable.ml.quantile_binner import QUANTILE_MIDPOINTS, QuantileAccumulator, QuantileBinner
from persuadable.uplift.learners.auto.dictionary import SHAPES, SIGNED_SHAPES
from persuadable.uplift.learners.auto.posterior import compute_slab_posterior, sum_evidence
from persuadable.uplift.learners.auto.pseudo_outcome import Fit, WeightedPseudoOutcome

MAX_TERMS = 10
MAX_GATE_DEPTH = 2
MAX_SEARCHED_COLUMNS = 6
MAX_INTERACTION_COLUMNS = 64
MIN_INTERACTION_Z = 3.5
# The minimum standard deviation of an important effect, in standard deviations of the outcome.
MIN_IMPORTANT_EFFECT = 0.012
# The relative error to allow in a float32 sum over many rows.
ROUNDING_TOLERANCE = 0.003
# The log prior odds that one more term is nonzero, and that a term has a gate.
TERM_PRIOR, GATE_PRIOR = -0.5, -1.0


@dataclass(frozen=True, eq=False)
class Factor:
    column: int
    values: np.ndarray
    # The log evidence that is subtracted for having selected it.
    penalty: float


@dataclass
class Term:
    gate: list[Factor] = field(default_factory=list)
    # By column, the effect at each quantile.
    effects: dict[int, np.ndarray] = field(default_factory=dict)
    offset: float = 0
    evidence: float = -np.inf
    # The log likelihood that the fitted values gain, less the log marginal likelihood.
    complexity: float = 0
    # The mean shape in the column that has most of the posterior mass, if one has.
    dominant: Factor | None = None

    @property
    def columns(self) -> list[int]:
        """Those of the gate, and then those of the effects, in descending order of size."""
        ranked = sorted(self.effects, key=lambda column: -self.effects[column].std())
        return [factor.column for factor in self.gate] + ranked

    def list_candidate_gates(self) -> list[list[Factor]]:
        """The gate and `dominant` with each factor omitted in turn, and with none omitted."""
        if self.dominant is None:
            return [self.gate]
        factors = [*self.gate, self.dominant]
        gates = [factors[:index] + factors[index + 1 :] for index in range(len(factors))]
        if not self.gate:
            gates.append([replace(self.dominant, values=1 - self.dominant.values)])
        return gates + ([factors] if len(factors) <= MAX_GATE_DEPTH else [])


@dataclass(frozen=True)
class ShapeFit(Fit):
    terms: list[Term]
    # On every row, whether or not it was held out.
    fitted: np.ndarray
    # The important columns, in descending order of importance.
    columns: list[int]


class ShapeSearch:
    def __init__(self, binner: QuantileBinner) -> None:
        self.binner = binner
        self._quantiles = binner.quantiles
        self._sum_by_quantile = QuantileAccumulator(binner).sum_vectors
        signed_ranks = (2 * QUANTILE_MIDPOINTS - 1).astype(np.float32)
        ranks = signed_ranks[binner.quantiles[:, :MAX_INTERACTION_COLUMNS]]
        self._ranks = (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 0.05)

    def _find_interaction_gates(self, gradient: np.ndarray) -> list[list[Factor]]:
        """For two columns that interact without main effects, the two halves of one of them."""
        scores = np.abs((self._ranks * gradient.astype(np.float32)[:, None]).T @ self._ranks)
        np.fill_diagonal(scores, 0)
        if scores.max() < MIN_INTERACTION_Z * np.linalg.norm(gradient):
            return []
        column, upper = int(scores.max(axis=1).argmax()), expit((QUANTILE_MIDPOINTS - 0.5) / 0.05)
        penalty = np.log(len(scores)) + 2
        return [[Factor(column, half, penalty)] for half in (upper, 1 - upper)]

    def _evaluate_gate(self, gate: list[Factor]) -> np.ndarray | float:
        product: np.ndarray | float = 1.0
        for factor in gate:
            product = product * factor.values.take(self._quantiles[:, factor.column])
        return product

    def _evaluate_term(self, term: Term) -> np.ndarray:
        effect = sum(
            values.take(self._quantiles[:, column]) for column, values in term.effects.items()
        )
        gated_effect = effect * self._evaluate_gate(term.gate)
        return gated_effect + term.offset + np.zeros(len(self._quantiles))

    def _fit_term(
        self,
        pseudo_outcome: WeightedPseudoOutcome,
        gradient: np.ndarray,
        gate: list[Factor],
        precision_sums: np.ndarray,
        has_intercept: bool,
    ) -> Term:
        """`gradient` is the precision times the residual."""
        dictionary = SHAPES if has_intercept and not gate else SIGNED_SHAPES
        shapes, prior = dictionary.shapes, dictionary.log_prior
        total, outcome_sd = pseudo_outcome.precision.sum(), pseudo_outcome.outcome_sd
        if gate:
            gate_values = self._evaluate_gate(gate)
            gated = pseudo_outcome.precision * gate_values
            sums = self._sum_by_quantile(gradient * gate_values, gated, gated * gate_values)
        else:
            sums = np.concatenate([self._sum_by_quantile(gradient), precision_sums, precision_sums])
        score, square = sums[0] @ shapes, sums[2] @ dictionary.squares
        mass = sums[1] @ shapes if has_intercept else np.zeros_like(score)
        # For a nearly constant shape the difference is rounding error, and the step would diverge.
        min_information = ROUNDING_TOLERANCE * square + 1e-9 * total
        information = np.maximum(square - mass**2 / total, min_information)
        # The remaining columns have negligible posterior mass.
        gains = (score**2 / (information + 5 / outcome_sd**2)).max(axis=1)
        columns = np.argsort(-gains, kind="stable")[:MAX_SEARCHED_COLUMNS]
        evidence, size = compute_slab_posterior(score[columns], information[columns], outcome_sd)
        joint = evidence + prior - np.log(len(score))
        marginal = sum_evidence(joint)
        posterior = np.exp(joint - marginal)
        log_odds = marginal + TERM_PRIOR - sum(factor.penalty - GATE_PRIOR for factor in gate)
        coefficients = expit(log_odds) * posterior * size
        column_shares = posterior.sum(axis=1)
        is_selected = column_shares > 0.01
        effects = {
            int(columns[index]): shapes @ coefficients[index]
            for index in np.flatnonzero(is_selected)
        }
        offset = -float((coefficients * mass[columns])[is_selected].sum() / total)
        term = Term(gate, effects, offset, log_odds)
        if column_shares.max() > 0.5:
            top = int(column_shares.argmax())
            penalty = float((posterior * (evidence - marginal)).sum())
            mean_shape = shapes @ posterior[top] / column_shares[top]
            term.dominant = Factor(int(columns[top]), mean_shape, penalty)
        return term

    def _fit_terms(self, pseudo_outcome: WeightedPseudoOutcome, has_intercept: bool) -> list[Term]:
        residual = pseudo_outcome.target - has_intercept * pseudo_outcome.estimate_mean()[0]
        precision = pseudo_outcome.precision
        precision_sums = self._sum_by_quantile(precision)
        terms: list[Term] = []
        fitted: list[np.ndarray] = []

        def refit_term(index: int, gates: list[list[Factor]], must_replace: bool) -> None:
            residual[:] += fitted[index]
            gradient = precision * residual
            candidates = [
                self._fit_term(pseudo_outcome, gradient, gate, precision_sums, has_intercept)
                for gate in gates
            ]
            if not must_replace:
                candidates.append(terms[index])
            terms[index] = max(candidates, key=lambda term: term.evidence)
            fitted[index] = self._evaluate_term(terms[index])
            gain = fitted[index] @ (gradient - precision * fitted[index] / 2)
            terms[index].complexity = (
                gain - np.logaddexp(0, terms[index].evidence) + np.logaddexp(0, TERM_PRIOR)
            )
            residual[:] -= fitted[index]

        while len(terms) < MAX_TERMS and (not terms or terms[-1].evidence > 0):
            terms.append(Term())
            fitted.append(np.zeros(len(residual)))
            refit_term(-1, [[]], must_replace=True)
            if terms[-1].evidence < 0 and (
                gates := self._find_interaction_gates(precision * residual)
            ):
                refit_term(-1, gates, must_replace=False)
            for _ in range(MAX_GATE_DEPTH + 1):
                previous = terms[-1]
                gates = [g for g in previous.list_candidate_gates() if g and g != previous.gate]
                if previous.evidence > -1 and gates:
                    refit_term(-1, gates, must_replace=False)
                if terms[-1] is previous:
                    break
        if len(terms) > 2:
            for index, term in enumerate(terms):
                refit_term(index, [term.gate], must_replace=True)
        return terms

    def fit(self, pseudo_outcome: WeightedPseudoOutcome, has_intercept: bool) -> ShapeFit:
        """With an intercept, the result is centred. Without one, some rows have no effect."""
        terms = self._fit_terms(pseudo_outcome, has_intercept)
        return self.combine_terms(pseudo_outcome, terms)

    def combine_terms(self, pseudo_outcome: WeightedPseudoOutcome, terms: list[Term]) -> ShapeFit:
        create_lookup = self.binner.create_lookup
        parts: list[tuple[float, Predictor]] = []
        importances: dict[int, float] = defaultdict(float)
        for term in terms:
            effects = [(1.0, create_lookup(*effect)) for effect in term.effects.items()]
            gate = [create_lookup(factor.column, factor.values) for factor in term.gate]
            parts.append((1, Product(factors=[Blend(parts=effects), *gate])))
            for effect_column, values in term.effects.items():
                if (size := values.std()) > MIN_IMPORTANT_EFFECT * pseudo_outcome.outcome_sd:
                    for column in [effect_column, *(factor.column for factor in term.gate)]:
                        importances[column] += size
        fitted = sum(map(self._evaluate_term, terms), np.zeros(len(self._quantiles)))
        return ShapeFit(
            predictor=Blend(parts=parts, constant=sum(term.offset for term in terms)),
            fitted=fitted,
            evidence=pseudo_outcome.compute_gain(fitted) - sum(term.complexity for term in terms),
            terms=terms,
            columns=sorted(importances, key=lambda column: -importances[column]),
        )
