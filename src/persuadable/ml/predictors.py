"""Fitted functions of a `ModelInput`. Their field names are the keys of the stored model JSON."""

import base64
from functools import cached_property, reduce
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import expit, softmax

from persuadable.ml.inputs import PREDICTED_OUTCOME, ColumnKey, ModelInput

# The types that skops may load, in addition to those that it trusts by default.
TRUSTED_TYPES = [
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
]
# So that a block of a kernel's basis fits the processor's cache.
KERNEL_BLOCK_ROW_COUNT = 500


class Trees(BaseModel):
    """A LightGBM model in its text format."""

    kind: Literal["trees"] = "trees"
    text: str
    # The indices of the features that it was fitted on, or None for all.
    columns: list[int] | None = None
    is_raw: bool = False

    @cached_property
    def booster(self) -> Any:
        import lightgbm  # Slow to import, and a readout does not need it.

        return lightgbm.Booster(model_str=self.text)

    def predict(self, inputs: ModelInput) -> np.ndarray:
        features = inputs.features[:, self.columns] if self.columns else inputs.features
        return self.booster.predict(features, raw_score=self.is_raw, num_threads=1)


class Scaling(BaseModel):
    """Winsorises and standardises. NaN becomes the mean, with an indicator column if `flagged`."""

    low: list[float]
    high: list[float]
    centre: list[float]
    spread: list[float]
    flagged: list[int]

    def transform(self, features: np.ndarray) -> np.ndarray:
        scaled = (np.clip(features, self.low, self.high) - self.centre) / self.spread
        return np.hstack([np.nan_to_num(scaled), np.isnan(features[:, self.flagged])])


class Linear(BaseModel):
    kind: Literal["linear"] = "linear"
    scaling: Scaling
    slopes: list[float]
    intercept: float

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return self.scaling.transform(inputs.features) @ np.array(self.slopes) + self.intercept


def find_bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Equals `np.searchsorted(edges, values, "right")`, except that NaN gives 0."""
    # A branchless binary search over all values at once is several times faster than NumPy's.
    depth = len(edges).bit_length()
    padded = np.append(edges, np.full(2**depth - len(edges), np.nan, edges.dtype))
    bins = np.zeros(len(values), np.min_scalar_type(2**depth))
    for step in (bins.dtype.type(2**level) for level in reversed(range(depth))):
        bins += (values >= padded[step - 1 :].take(bins, mode="clip")) * step
    return bins


class Lookup(BaseModel):
    """A step function of one input column."""

    kind: Literal["lookup"] = "lookup"
    feature: ColumnKey
    edges: list[float]
    values: list[float]

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.edges, np.float32), np.round(self.values, 9)

    def predict(self, inputs: ModelInput) -> np.ndarray:
        edges, values = self.arrays
        if (key := (self.feature, edges.tobytes())) not in inputs.bin_cache:
            inputs.bin_cache[key] = find_bins(inputs.get_column(self.feature), edges)
        return values.take(inputs.bin_cache[key])


class Grid(BaseModel):
    """A step function of two input columns. Each of `axes` gives an index into `values`."""

    kind: Literal["grid"] = "grid"
    axes: tuple[Lookup, Lookup]
    values: list[list[float]]

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return np.array(self.values)[*(axis.predict(inputs).astype(int) for axis in self.axes)]


class Ramp(BaseModel):
    """Linear in one feature from `low` to `high`, and constant beyond. NaN counts as `low`."""

    kind: Literal["ramp"] = "ramp"
    feature: int
    low: float
    high: float
    origin: float
    slope: float

    def predict(self, inputs: ModelInput) -> np.ndarray:
        values = np.fmax(inputs.get_column(self.feature), self.low, dtype=float)
        return self.slope * (np.minimum(values, self.high) - self.origin)


def compute_radial_basis(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    exponent = points @ centres.T
    exponent -= 0.5 * (points**2).sum(axis=1)[:, None]
    exponent -= 0.5 * (centres**2).sum(axis=1)
    return np.exp(exponent, out=exponent)


class Kernel(BaseModel):
    """A linear function of Gaussian radial basis functions."""

    kind: Literal["kernel"] = "kernel"
    axes: list[Lookup]
    centres: list[list[float]]
    slopes: list[float]
    intercept: float

    def predict(self, inputs: ModelInput) -> np.ndarray:
        points = np.column_stack([axis.predict(inputs) for axis in self.axes])
        centres = np.array(self.centres)
        # The squared norms factor out of `compute_radial_basis`, which leaves one pass over it.
        slopes = self.slopes * np.exp(-0.5 * (centres**2).sum(axis=1))
        blocks = np.split(
            points, range(KERNEL_BLOCK_ROW_COUNT, len(points), KERNEL_BLOCK_ROW_COUNT)
        )
        sums = np.concatenate([np.exp(block @ centres.T) @ slopes for block in blocks])
        return sums * np.exp(-0.5 * np.vecdot(points, points)) + self.intercept


class Mixture(BaseModel):
    """One effect per Gaussian mixture component, weighted by its posterior probability."""

    kind: Literal["mixture"] = "mixture"
    axes: list[Lookup]
    loadings: list[list[float]]
    offsets: list[float]
    effects: list[float]

    def predict_memberships(self, inputs: ModelInput) -> np.ndarray:
        points = np.array([axis.predict(inputs) for axis in self.axes])
        logits = np.array(self.loadings) @ np.vstack([points, points**2]) + np.c_[self.offsets]
        return softmax(logits, axis=0).T

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return self.predict_memberships(inputs) @ np.array(self.effects)


class OutcomeScale(BaseModel):
    """The variance function of the predicted outcome m: m(1 - m) if `is_binary`, and else m."""

    kind: Literal["outcome_scale"] = "outcome_scale"
    is_binary: bool
    floor: float

    def predict(self, inputs: ModelInput) -> np.ndarray:
        outcome = inputs.get_column(PREDICTED_OUTCOME).astype(float)
        return np.maximum(outcome * (1 - outcome) if self.is_binary else outcome, self.floor)


class SklearnPredictor(BaseModel):
    kind: Literal["sklearn"] = "sklearn"
    scaling: Scaling
    # The fitted estimator's skops archive, in Base64.
    stored: str

    @cached_property
    def estimator(self) -> Any:
        import skops.io

        return skops.io.loads(base64.b64decode(self.stored), trusted=TRUSTED_TYPES)

    def predict(self, inputs: ModelInput) -> np.ndarray:
        features = self.scaling.transform(inputs.features)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(features)[:, -1]
        return self.estimator.predict(features)


class Logistic(BaseModel):
    kind: Literal["logistic"] = "logistic"
    score: Predictor

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return expit(self.score.predict(inputs))


def append_treatment(features: np.ndarray, is_treated: np.ndarray) -> np.ndarray:
    return np.column_stack([features, is_treated])


class Contrast(BaseModel):
    """The treated minus the control prediction of a `model` fitted on `append_treatment`."""

    kind: Literal["contrast"] = "contrast"
    model: Predictor

    def predict(self, inputs: ModelInput) -> np.ndarray:
        treated, control = (
            ModelInput(append_treatment(inputs.features, np.full(len(inputs), is_treated)))
            for is_treated in (True, False)
        )
        return self.model.predict(treated) - self.model.predict(control)


class Nested(BaseModel):
    """An effect on another outcome, which takes that outcome's prediction as an input."""

    kind: Literal["nested"] = "nested"
    outcome: Predictor
    effect: Predictor

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return self.effect.predict(inputs.attach_predicted_outcome(self.outcome.predict(inputs)))


class Product(BaseModel):
    kind: Literal["product"] = "product"
    factors: list[Predictor]

    def predict(self, inputs: ModelInput) -> np.ndarray:
        return reduce(np.multiply, (factor.predict(inputs) for factor in self.factors))


class Blend(BaseModel):
    """A weighted sum of predictors, plus a constant."""

    kind: Literal["blend"] = "blend"
    parts: list[tuple[float, Predictor]] = []
    constant: float = 0

    def predict(self, inputs: ModelInput) -> np.ndarray:
        total = np.full(len(inputs), self.constant, float)
        for weight, part in self.parts:
            total += weight * part.predict(inputs)
        return total


Predictor = Annotated[
    Trees
    | Linear
    | Lookup
    | Grid
    | Ramp
    | Kernel
    | Mixture
    | OutcomeScale
    | SklearnPredictor
    | Logistic
    | Contrast
    | Nested
    | Product
    | Blend,
    Field(discriminator="kind"),
]
for recursive_type in (Logistic, Contrast, Nested, Product, Blend):
    recursive_type.model_rebuild()
