"""The training rows and the nuisance models, which all learners and arms share."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from persuadable.ml.cross_fitting import NO_FOLD, CrossFitPredictor, blend_predictors, map_folds
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.estimators import FitFunction, fit_trees
from persuadable.ml.inputs import PREDICTED_OUTCOME
from persuadable.ml.outcome import fit_outcome_model
from persuadable.ml.predictors import Predictor
from persuadable.ml.quantile_binner import QuantileBinner
from persuadable.ml.splines.fitting import CrossFitSpline


@dataclass(frozen=True)
class TrainingContext:
    # Its inputs include the out-of-fold predictions of `outcome_model`.
    dataset: ExperimentDataset
    outcome_model: CrossFitPredictor
    # Covers the features and the predicted outcome.
    binner: QuantileBinner
    is_binary: bool
    # For an amount that the features predict well.
    spline: CrossFitSpline | None = None
    # False for a baseline learner, which is evaluated on test rows only.
    with_folds: bool = True
    _arm_models: dict[tuple[int, FitFunction], CrossFitPredictor] = field(
        default_factory=dict, init=False
    )

    @classmethod
    def from_dataset(cls, dataset: ExperimentDataset, is_binary: bool) -> Self:
        """Fits the outcome model."""
        binner = QuantileBinner.from_inputs(dataset.inputs, range(dataset.inputs.features.shape[1]))
        outcome_model, predicted_outcome = fit_outcome_model(dataset, binner, is_binary)
        spline = None
        if not is_binary:
            relevance = binner.compute_relevance(dataset.outcome, dataset.weight)
            spline = CrossFitSpline.fit_if_useful(dataset, predicted_outcome, relevance)
        if spline:
            parts = [
                (spline.outcome_weight, spline.outcome),
                (1 - spline.outcome_weight, outcome_model),
            ]
            outcome_model = blend_predictors([part for part in parts if part[0]])
            predicted_outcome = outcome_model.predict(dataset.inputs, dataset.fold)
        inputs = dataset.inputs.attach_predicted_outcome(predicted_outcome)
        binner = binner.concat(QuantileBinner.from_inputs(inputs, [PREDICTED_OUTCOME]))
        return cls(replace(dataset, inputs=inputs), outcome_model, binner, is_binary, spline)

    def cross_fit(
        self,
        fit_function: FitFunction,
        dataset: ExperimentDataset,
        target: np.ndarray,
        is_binary: bool = False,
    ) -> CrossFitPredictor:
        """A two-dimensional `target` has one row per fit, in the order of `map_folds`."""

        def fit(held_out_fold: int) -> Predictor:
            mask = dataset.fold != held_out_fold
            fold_target = target[held_out_fold - NO_FOLD] if target.ndim > 1 else target
            features = dataset.inputs.features[mask]
            return fit_function(features, fold_target[mask], dataset.weight[mask], is_binary)

        return CrossFitPredictor.from_predictors(map_folds(fit, self.with_folds))

    def fit_arm_outcome(self, arm: int, fit_function: FitFunction = fit_trees) -> CrossFitPredictor:
        """The outcome model of one arm, cached by `arm` and `fit_function`."""
        if (arm, fit_function) not in self._arm_models:
            rows = self.dataset.select_rows(self.dataset.arm == arm)
            model = self.cross_fit(fit_function, rows, rows.outcome, self.is_binary)
            self._arm_models[arm, fit_function] = model
        return self._arm_models[arm, fit_function]
