"""Averages every Bayesian form on both scales, by marginal likelihood.

Each fold weights the forms on its own rows, so its held-out rows take no part in that choice.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit, softmax

from persuadable.ml.cross_fitting import CrossFitPredictor, map_folds
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.predictors import Blend, Predictor, Product
from persuadable.ml.quantile_binner import QuantileBinner
from persuadable.uplift.learners.auto.mixture import MixtureFitter
from persuadable.uplift.learners.auto.pseudo_outcome import Fit, WeightedPseudoOutcome
from persuadable.uplift.learners.auto.ridge import KernelFitter, LinearFitter
from persuadable.uplift.learners.auto.shapes import ShapeSearch
from persuadable.uplift.learners.auto.surfaces import iter_surface_fits

# The prior probability that an effect which varies is nonzero on average.
MEAN_PRIOR = 0.75
MIN_WEIGHT = 0.05
# The slower forms are fitted on a scale only if its shapes' evidence is this near the other's.
MAX_EVIDENCE_GAP = 4


def _apply_scale(pseudo_outcome: WeightedPseudoOutcome, fit: Fit) -> Fit:
    return Fit(Product(factors=[fit.predictor, *pseudo_outcome.factors]), fit.evidence)


def _fit_constant(pseudo_outcome: WeightedPseudoOutcome) -> Fit:
    _, mean, evidence = pseudo_outcome.estimate_mean()
    return _apply_scale(pseudo_outcome, Fit(Blend(constant=mean), evidence))


def _add_mean(pseudo_outcome: WeightedPseudoOutcome, centred_fits: list[Fit]) -> Iterator[Fit]:
    _, mean, evidence = pseudo_outcome.estimate_mean()
    log_odds = evidence + logit(MEAN_PRIOR)
    for fit in centred_fits:
        predictor = Blend(parts=[(1, fit.predictor)], constant=mean * expit(log_odds))
        total = fit.evidence + np.logaddexp(0, log_odds) + np.log(1 - MEAN_PRIOR)
        yield _apply_scale(pseudo_outcome, Fit(predictor, total))


def _average_fits(constant_fits: list[Fit], varying_fits: list[Fit]) -> Predictor:
    """The stronger the signal, the more a form's misspecification distorts its evidence, so the
    temperature rises with it."""
    fits = [Fit(Blend(), 0), *constant_fits, *varying_fits]
    evidence = np.array([fit.evidence for fit in fits])
    signal = evidence.max() - evidence[: 1 + len(constant_fits)].max()
    weights = softmax(2 * evidence / (1 + np.sqrt(signal)))
    weights[weights < min(MIN_WEIGHT, weights.max())] = 0
    shares = weights / weights.sum()
    return Blend(parts=[(s, fit.predictor) for s, fit in zip(shares, fits, strict=True) if s])


def fit_average(
    rows: ExperimentDataset, binner: QuantileBinner, scales: list[WeightedPseudoOutcome]
) -> CrossFitPredictor:
    search, mixture = ShapeSearch(binner), MixtureFitter(binner, scales, rows)
    linear = LinearFitter(binner, scales, rows.fold)
    kernel = KernelFitter(binner, scales, rows.fold)

    def fit_fold(held_out_fold: int) -> Predictor:
        targets = [each.apply_mask(rows.fold != held_out_fold) for each in scales]
        shapes = [search.fit(target, has_intercept=True) for target in targets]
        evidence = [next(_add_mean(t, [s])).evidence for t, s in zip(targets, shapes, strict=True)]
        columns = shapes[np.argmax(evidence)].columns
        forms = [linear.fit(held_out_fold)]
        if len(columns) > 1:
            forms.append(mixture.fit(held_out_fold, columns))
        if columns:
            forms.append(kernel.fit(held_out_fold, columns))
        fits: list[Fit] = []
        for index, (target, shape) in enumerate(zip(targets, shapes, strict=True)):
            centred = [shape, *(form[index] for form in forms)]
            if evidence[index] > max(evidence) - MAX_EVIDENCE_GAP:
                centred += iter_surface_fits(search, target, shape)
                fits.append(_apply_scale(target, search.fit(target, has_intercept=False)))
            fits += _add_mean(target, centred)
        return _average_fits(list(map(_fit_constant, targets)), fits)

    return CrossFitPredictor.from_predictors(map_folds(fit_fold))
