"""Stacks the Bayesian average with boosted trees, and with what other outcomes and arms suggest."""

from dataclasses import replace

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.predictors import OutcomeScale
from persuadable.uplift.base_learner import CrossFitLearner
from persuadable.uplift.learners.auto.averaging import fit_average
from persuadable.uplift.learners.auto.boosting import iter_boosted_estimates
from persuadable.uplift.learners.auto.funnel import iter_funnel_estimates
from persuadable.uplift.learners.auto.pseudo_outcome import WeightedPseudoOutcome
from persuadable.uplift.learners.auto.stacking import (
    ALTERNATIVE_PRIOR,
    SUGGESTION_PRIOR,
    stack_estimates,
)


def _build_scales(context: TrainingContext, rows: ExperimentDataset) -> list[WeightedPseudoOutcome]:
    """The targets on the additive and the multiplicative scale."""
    scale = OutcomeScale(is_binary=context.is_binary, floor=0.01 * np.abs(rows.outcome).mean())
    variance, values = scale.predict(rows.inputs), rows.compute_pseudo_outcome()
    # Overlap weights have lower variance, but need the two probabilities to sum to 1.
    weight = 1 - 1 / rows.weight if context.dataset.is_two_armed else rows.weight
    return [
        WeightedPseudoOutcome.from_scale(values, weight, variance, each) for each in (None, scale)
    ]


class AutoLearner(CrossFitLearner):
    """Combines Bayesian and boosted estimates of the uplift, and learns from other outcomes."""

    name = "auto"

    def fit_effects(self, context: TrainingContext) -> list[CrossFitPredictor]:
        effects = super().fit_effects(context)
        suggestions = list(iter_funnel_estimates(context, self.fit_effects))
        if len(effects) > 1:
            merged = replace(context, dataset=context.dataset.merge_treated_arms(), spline=None)
            suggestions.append([self.fit_effect(merged, 1)] * len(effects))
        for index, by_source in enumerate(zip(*suggestions, strict=True)):
            rows = context.dataset.select_comparison(index + 1)
            estimates, additive = [effects[index], *by_source], _build_scales(context, rows)[0]
            effects[index] = stack_estimates(rows, additive, estimates, SUGGESTION_PRIOR)
        return effects

    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        mask = context.dataset.get_comparison_mask(arm)
        rows = context.dataset.select_rows(mask)
        scales = _build_scales(context, rows)
        average = fit_average(rows, context.binner.select_rows(mask), scales)
        estimates = [average, *iter_boosted_estimates(context, arm, scales[0], average)]
        if context.spline:
            estimates.append(context.spline.create_effect(arm))
        return stack_estimates(rows, scales[0], estimates, ALTERNATIVE_PRIOR)
