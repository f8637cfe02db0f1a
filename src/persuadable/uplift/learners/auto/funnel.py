"""Suggests the uplift from an upstream outcome, such as a visit, which is less rare and so less
noisy: the uplift on that outcome, times what it adds to the real one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.dataset import FOLD_COUNT, ExperimentDataset
from persuadable.ml.inputs import ModelInput
from persuadable.ml.outcome import fit_outcome_model
from persuadable.ml.predictors import Blend, Nested, Predictor, Product
from persuadable.ml.quantile_binner import QuantileBinner

MAX_STAGES = 2
MIN_STRENGTH = 2
# A weaker stage says little about the outcome, and a stronger one is as noisy as it.
MIN_CORRELATION, MAX_CORRELATION = 0.1, 0.85
# Of two stages that are more alike than this, one is enough.
MAX_STAGE_CORRELATION = 0.8
# On each side of a stage, in each arm.
MIN_ROW_COUNT = 50


@dataclass(frozen=True)
class Stage:
    # The rows that have the upstream outcome, and whether each of those reached it.
    mask: np.ndarray
    is_reached: np.ndarray
    # The largest z-score of an arm's average effect on it.
    strength: float


def _compute_strength(rows: ExperimentDataset, values: np.ndarray) -> float:
    (control, control_error), *treated = (
        rows.estimate_mean(values, rows.arm == arm) for arm in range(rows.arm.max() + 1)
    )
    return max(abs(mean - control) / np.hypot(error, control_error) for mean, error in treated)


def _iter_stages(dataset: ExperimentDataset) -> Iterator[Stage]:
    """Those on which the effect shows more clearly than on the outcome itself.

    An upstream outcome that is not binary is cut at its median.
    """
    for values in dataset.metrics.values():
        if (mask := ~np.isnan(values)).mean() < 0.5:
            continue
        rows, median = dataset.select_rows(mask), np.median(known := values[mask])
        is_reached = known > median if median < known.max() else known == median
        cell_counts = np.bincount(2 * rows.arm + is_reached, minlength=2 * dataset.arm.max() + 2)
        if cell_counts.min() < MIN_ROW_COUNT or np.ptp(rows.outcome) == 0:
            continue
        correlation = abs(np.corrcoef(is_reached, rows.outcome)[0, 1])
        strength = _compute_strength(rows, is_reached)
        is_clearer = strength > max(_compute_strength(rows, rows.outcome), MIN_STRENGTH)
        if is_clearer and MIN_CORRELATION < correlation < MAX_CORRELATION:
            yield Stage(mask, is_reached, strength)


def _select_stages(dataset: ExperimentDataset) -> list[Stage]:
    def is_distinct(first: Stage, second: Stage) -> bool:
        if not np.array_equal(first.mask, second.mask):
            return True
        return abs(np.corrcoef(first.is_reached, second.is_reached)[0, 1]) < MAX_STAGE_CORRELATION

    selected: list[Stage] = []
    for stage in sorted(_iter_stages(dataset), key=lambda each: -each.strength):
        if all(is_distinct(stage, other) for other in selected):
            selected.append(stage)
    return selected[:MAX_STAGES]


def _fit_conditional_outcome(rows: ExperimentDataset, is_binary: bool) -> list[Predictor]:
    """In the order of `map_folds`."""
    if min(np.count_nonzero(rows.outcome), np.count_nonzero(rows.outcome - 1)) < MIN_ROW_COUNT:
        mean = np.average(rows.outcome, weights=rows.stabilised_weight)
        return [Blend(constant=mean)] * (FOLD_COUNT + 1)
    binner = QuantileBinner.from_inputs(rows.inputs, range(rows.inputs.features.shape[1]))
    return fit_outcome_model(rows, binner, is_binary)[0].predictors


def iter_funnel_estimates(
    context: TrainingContext, fit_effects: Callable[[TrainingContext], list[CrossFitPredictor]]
) -> Iterator[list[CrossFitPredictor]]:
    """For each useful upstream outcome, one estimate per treated arm."""
    dataset = replace(context.dataset, inputs=ModelInput(context.dataset.inputs.features))
    for stage in _select_stages(dataset):
        rows = replace(dataset, metrics={}).select_rows(stage.mask)
        upstream = TrainingContext.from_dataset(replace(rows, outcome=1.0 * stage.is_reached), True)
        reached, missed = (
            _fit_conditional_outcome(rows.select_rows(side), context.is_binary)
            for side in (stage.is_reached, ~stage.is_reached)
        )
        gains = [Blend(parts=[(1, a), (-1, b)]) for a, b in zip(reached, missed, strict=True)]
        yield [
            CrossFitPredictor.from_predictors(
                [
                    Product(factors=[Nested(outcome=outcome, effect=effect), gain])
                    for outcome, effect, gain in zip(
                        upstream.outcome_model.predictors, effects.predictors, gains, strict=True
                    )
                ]
            )
            for effects in fit_effects(upstream)
        ]
