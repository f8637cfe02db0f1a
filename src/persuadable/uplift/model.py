"""A fitted uplift model. Its field names are the keys of the stored model JSON."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from persuadable.ml.calibration import UpliftCalibrator
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.encoding import Encoding
from persuadable.ml.inputs import PREDICTED_OUTCOME, ModelInput
from persuadable.ml.predictors import Trees
from persuadable.ml.support import Support


class ArmModel(BaseModel):
    effect: CrossFitPredictor
    calibrator: UpliftCalibrator
    # The arm's share of the outcome model's training rows.
    share: float
    # The raw scores from which the uplift is clearly positive, and up to which it is negative.
    persuadable_from: float | None = None
    sleeping_dog_up_to: float | None = None
    # Of the other customers, those whose control outcome is above or below the control mean are
    # known to have an absolute uplift under this bound. 0 means that no bound is known.
    small_effect_above_mean: float = 0
    small_effect_below_mean: float = 0
    # The 90th percentile of the raw uplift in training.
    cutoff: float = 0
    explainer: Trees | None = None


@dataclass(frozen=True)
class UpliftPrediction:
    # The features, with the predicted outcome.
    inputs: ModelInput
    control_outcome: np.ndarray
    # By arm.
    raw_uplift: dict[str, np.ndarray]
    uplift: dict[str, np.ndarray]


class UpliftModel(BaseModel):
    learner: str
    encoding: Encoding
    is_binary: bool
    outcome: CrossFitPredictor
    control_mean: float
    arms: dict[str, ArmModel]
    # Arms that were tested in the same experiments share one.
    supports: list[Support] = []
    has_negative_outcomes: bool = False

    def predict(self, features: np.ndarray, fold: np.ndarray | None = None) -> UpliftPrediction:
        """`uplift` is calibrated, and clipped so that the treated outcome stays in its range."""
        inputs = ModelInput(features)
        inputs = inputs.attach_predicted_outcome(self.outcome.predict(inputs, fold))
        # Rounded, because the last digit of a matrix product depends on the row's position.
        raw = {arm: each.effect.predict(inputs, fold).round(10) for arm, each in self.arms.items()}
        uplift = {arm: each.calibrator.transform(raw[arm]) for arm, each in self.arms.items()}
        low = -np.inf if self.has_negative_outcomes or self.control_mean < 0 else 0
        high = 1 if self.is_binary else np.inf
        mean_uplift = sum(each.share * uplift[arm] for arm, each in self.arms.items())
        predicted_outcome = inputs.get_column(PREDICTED_OUTCOME).astype(float)
        control = np.clip(predicted_outcome - mean_uplift, low, high)
        clipped = {
            arm: np.clip(each, low - control, high - control) for arm, each in uplift.items()
        }
        return UpliftPrediction(inputs, control, raw, clipped)

    def predict_uplift(self, features: np.ndarray) -> np.ndarray:
        """The calibrated uplift: a vector, or one column per arm if there are several."""
        uplift = np.empty((0, len(self.arms)))
        if len(features):
            uplift = np.column_stack(list(self.predict(features).uplift.values()))
        return uplift[:, 0] if len(self.arms) == 1 else uplift

    def drop_fold_models(self) -> Self:
        arms = {
            arm: each.model_copy(update={"effect": each.effect.drop_fold_models()})
            for arm, each in self.arms.items()
        }
        return self.model_copy(update={"outcome": self.outcome.drop_fold_models(), "arms": arms})
