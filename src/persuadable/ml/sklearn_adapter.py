"""Fits a user's scikit-learn estimator, and serialises it with skops so that loading is safe."""

import base64
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from persuadable.errors import ConfigurationError
from persuadable.ml.estimators import fit_scaling
from persuadable.ml.predictors import TRUSTED_TYPES, Predictor, SklearnPredictor
from persuadable.text import format_names


class EstimatorError(ConfigurationError):
    """The estimator is unusable. `reason` is the message without its subject."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"estimator {self.reason}"


@contextmanager
def _wrap_estimator_errors() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise EstimatorError(f"cannot be fitted: {error}") from error


def create_estimator(class_path: str, parameters: Mapping[str, object]) -> Any:
    with _wrap_estimator_errors():
        return pkgutil.resolve_name(class_path)(**parameters)


@dataclass(frozen=True)
class SklearnAdapter:
    """A `FitFunction`. Adapters of the same `estimator` object are equal, and so share a cache."""

    estimator: Any

    def __call__(
        self, features: np.ndarray, target: np.ndarray, weight: np.ndarray, is_binary: bool
    ) -> Predictor:
        import skops.io
        from sklearn.base import clone

        scaling = fit_scaling(features)
        with _wrap_estimator_errors():
            model = clone(self.estimator)
            if model.get_params().get("random_state", 0) is None:
                model.set_params(random_state=0)
            # Not every estimator accepts `sample_weight`, which is usually constant in an arm.
            options = {"sample_weight": weight / weight.mean()} if np.ptp(weight) > 0 else {}
            model.fit(scaling.transform(features), target, **options)
        if hasattr(model, "classes_") and not (is_binary and hasattr(model, "predict_proba")):
            raise EstimatorError("gives classes only. Name a regressor.")
        archive = skops.io.dumps(model)
        if untrusted := set(skops.io.get_untrusted_types(data=archive)) - set(TRUSTED_TYPES):
            raise EstimatorError(
                f"cannot be stored safely, because it holds {format_names(sorted(untrusted))}. "
                "Choose one of scikit-learn's or LightGBM's."
            )
        return SklearnPredictor(scaling=scaling, stored=base64.b64encode(archive).decode())
