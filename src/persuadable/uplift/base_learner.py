"""The scikit-learn estimator from which every learner derives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from persuadable.errors import InsufficientDataError
from persuadable.ml.calibration import fit_calibrator
from persuadable.ml.context import TrainingContext
from persuadable.ml.cross_fitting import CrossFitPredictor
from persuadable.ml.dataset import CONTROL, FOLD_COUNT, ExperimentDataset
from persuadable.ml.encoding import Encoding
from persuadable.ml.frames import infer_feature_specs, to_feature_table, to_frame
from persuadable.ml.inputs import ModelInput
from persuadable.stats.estimates import BUCKETS
from persuadable.text import format_names
from persuadable.threads import limit_blas_threads
from persuadable.uplift.model import ArmModel, UpliftModel
from persuadable.uplift.sample_size import check_arm_size


def _validate_vector(name: str, values: ArrayLike, row_count: int, dtype: type) -> np.ndarray:
    vector = np.asarray(values)
    if vector.shape != (row_count,):
        raise ValueError(f"{name} has shape {vector.shape}, but X has {row_count:,} rows.")
    if pd.isna(vector).any() or (dtype is float and np.isinf(vector.astype(float)).any()):
        raise ValueError(f"{name} contains a missing or infinite value.")
    return vector.astype(dtype)


def _validate_metrics(metrics: Any, row_count: int) -> Iterator[tuple[str, np.ndarray]]:
    for name, column in pd.DataFrame(metrics).items():
        if len(column) != row_count:
            raise ValueError(f"metrics has {len(column):,} rows, but X has {row_count:,}.")
        yield str(name), column.to_numpy(float, na_value=np.nan)


def _encode_treatment(treatment: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Each row's arm index, and the treated arms' values in ascending order."""
    is_treated = treatment != 0
    if is_treated.all() or not is_treated.any():
        raise ValueError(
            "treatment must contain 0 or False for control, and at least one other value. "
            f"It contains {format_names(pd.unique(treatment))}."
        )
    codes, arms = pd.factorize(treatment[is_treated], sort=True)
    arm = np.full(len(treatment), CONTROL)
    arm[is_treated] = codes + 1
    return arm, arms.tolist()


class CrossFitLearner(BaseEstimator, ABC):  # type: ignore[misc]
    """Cross-fits an effect model per treated arm, and calibrates its out-of-fold predictions.

    A subclass sets `name` and implements `fit_effect`. `random_state` seeds the folds of `fit`,
    which sets `model_`, `arms_`, `n_features_in_` and, for a DataFrame, `feature_names_in_`.
    """

    # The value of `uplift_learner`, which is also the name of the subclass's module.
    name: ClassVar[str]

    def __init__(self, *, random_state: int | None = 0) -> None:
        self.random_state = random_state

    @abstractmethod
    def fit_effect(self, context: TrainingContext, arm: int) -> CrossFitPredictor:
        """The uncalibrated uplift of the treated `arm` over control."""

    def fit_effects(self, context: TrainingContext) -> list[CrossFitPredictor]:
        """One for each treated arm. A learner that shares among the arms overrides this."""
        return [self.fit_effect(context, arm) for arm in range(1, context.dataset.arm.max() + 1)]

    def fit_dataset(
        self, dataset: ExperimentDataset, encoding: Encoding, arms: list[str], is_binary: bool
    ) -> tuple[UpliftModel, TrainingContext]:
        """Leaves `self` unchanged. Other learners can reuse the context's nuisance models."""
        context = TrainingContext.from_dataset(dataset, is_binary)
        arm_models = {}
        for arm, (arm_name, effect) in enumerate(
            zip(arms, self.fit_effects(context), strict=True), 1
        ):
            rows = context.dataset.select_comparison(arm)
            raw, target = effect.predict(rows.inputs, rows.fold), rows.compute_pseudo_outcome()
            arm_models[arm_name] = ArmModel(
                effect=effect,
                calibrator=fit_calibrator(rows, raw, target),
                share=float(np.mean(dataset.arm == arm)),
            )
        model = UpliftModel(
            learner=self.name,
            encoding=encoding,
            is_binary=is_binary,
            outcome=context.outcome_model,
            control_mean=dataset.estimate_mean(dataset.outcome, dataset.arm == CONTROL)[0],
            arms=arm_models,
            has_negative_outcomes=bool((dataset.outcome < 0).any()),
        )
        return model, context

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        treatment: ArrayLike,
        *,
        probability: ArrayLike | None = None,
        metrics: Any = None,
    ) -> Self:
        """Fits on the rows of one randomised experiment.

        `X` is a numeric array, or a DataFrame of numeric and categorical columns, and may have
        missing values. `y` is binary if all of its values are 0 or 1. `treatment` is 0 or False
        for control, and each other value is a treated arm. `probability` is each row's
        probability of the arm that it received, and defaults to that arm's share of the rows.
        `metrics` has further outcomes, such as visits, as columns. `AutoLearner` learns from them.
        """
        frame = to_frame(X)
        specs, row_count = infer_feature_specs(frame), len(frame)
        outcome = _validate_vector("y", y, row_count, float)
        arm, arms = _encode_treatment(_validate_vector("treatment", treatment, row_count, object))
        if probability is None:
            probability = (np.bincount(arm) / row_count)[arm]
        probability = _validate_vector("probability", probability, row_count, float)
        if not ((probability > 0) & (probability < 1)).all():
            raise ValueError("probability must be greater than 0 and less than 1.")
        is_binary = bool(np.isin(outcome, (0, 1)).all())
        for index, value in enumerate([0, *arms]):
            if reason := check_arm_size(f"treatment={value!r}", outcome[arm == index], is_binary):
                raise InsufficientDataError(reason)

        table = to_feature_table(frame, specs)
        encoding = Encoding.from_table(table, specs)
        order = np.random.default_rng(self.random_state).permutation(row_count)
        unit = np.arange(row_count)
        dataset = ExperimentDataset(
            inputs=ModelInput(encoding.transform(table.take(order))),
            arm=arm[order],
            outcome=outcome[order],
            weight=1 / probability[order],
            experiment=np.zeros(row_count, int),
            unit=unit,
            fold=unit % FOLD_COUNT,
            bucket=unit // FOLD_COUNT % BUCKETS,
            is_test=np.zeros(row_count, bool),
            metrics={name: values[order] for name, values in _validate_metrics(metrics, row_count)},
        )
        with limit_blas_threads():
            self.model_, _ = self.fit_dataset(dataset, encoding, list(map(repr, arms)), is_binary)
        self.arms_, self.n_features_in_, self._specs = arms, len(specs), specs
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = frame.columns.to_numpy(object)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The calibrated uplift: a vector, or one column per value of `arms_` if it has several."""
        check_is_fitted(self)
        has_names = hasattr(self, "feature_names_in_")
        frame = to_frame(X if has_names else np.asarray(X), [spec.feature for spec in self._specs])
        features = self.model_.encoding.transform(to_feature_table(frame, self._specs))
        return self.model_.predict_uplift(features)
