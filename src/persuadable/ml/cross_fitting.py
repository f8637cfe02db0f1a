"""Cross-fitting: one fit on all rows, and one fit per fold on the rows outside that fold."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from pydantic import BaseModel

from persuadable.ml.dataset import FOLD_COUNT
from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Blend, Predictor

# The held-out fold of the fit on all rows, and the fold of a row that no fit has seen.
NO_FOLD = -1


def map_folds[Result](fit: Callable[[int], Result], with_folds: bool = True) -> list[Result]:
    """Calls `fit(held_out_fold)` in parallel, for `NO_FOLD` and then for each fold."""
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(fit, range(NO_FOLD, FOLD_COUNT if with_folds else 0)))


class CrossFitPredictor(BaseModel):
    full_model: Predictor
    fold_models: list[Predictor] = []

    @classmethod
    def from_predictors(cls, predictors: Sequence[Predictor]) -> Self:
        """`predictors` is in the order of `map_folds`."""
        return cls(full_model=predictors[0], fold_models=list(predictors[1:]))

    @property
    def predictors(self) -> list[Predictor]:
        return [self.full_model, *self.fold_models]

    def drop_fold_models(self) -> Self:
        return type(self)(full_model=self.full_model)

    def predict(self, inputs: ModelInput, fold: np.ndarray | None = None) -> np.ndarray:
        """The prediction is out of fold for each row whose `fold` is not `NO_FOLD`."""
        if fold is None or not self.fold_models or fold.max(initial=NO_FOLD) == NO_FOLD:
            return self.full_model.predict(inputs)
        result = np.empty(len(inputs))
        for held_out_fold, predictor in enumerate(self.predictors, start=NO_FOLD):
            if (mask := fold == held_out_fold).any():
                result[mask] = predictor.predict(inputs[mask])
        return result


def blend_predictors(
    parts: Sequence[tuple[float, CrossFitPredictor]], constant: float = 0
) -> CrossFitPredictor:
    """The weighted sum, fold by fold. It has fold models only if every part has them."""
    weights = [weight for weight, _ in parts]
    return CrossFitPredictor.from_predictors(
        [
            Blend(parts=list(zip(weights, predictors, strict=True)), constant=constant)
            for predictors in zip(*(part.predictors for _, part in parts), strict=False)
        ]
    )
