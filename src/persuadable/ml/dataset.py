"""The training rows of a randomised experiment, as arrays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.ml.encoding import Encoding
from persuadable.ml.inputs import PREDICTED_OUTCOME, ModelInput
from persuadable.stats.estimates import Z_95

CONTROL = 0
# SQL assigns folds with the same modulus.
FOLD_COUNT = 5
METRIC_COLUMNS = re.compile("metric_.*|converted|visit_count|cart_count")


@dataclass(frozen=True)
class ExperimentDataset:
    """The rows are in pseudorandom order, so any prefix is a random sample."""

    inputs: ModelInput
    # `CONTROL`, or the one-based index of a treated arm.
    arm: np.ndarray
    outcome: np.ndarray
    # The inverse probability of the arm received.
    weight: np.ndarray
    experiment: np.ndarray
    # Customers who were randomised together share a unit, a fold and a bootstrap bucket.
    unit: np.ndarray
    fold: np.ndarray
    bucket: np.ndarray
    is_test: np.ndarray
    has_other_arms: bool = False
    # A team's own scores by name, to compare with. NaN is missing.
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)
    # The other outcomes by name, which are never features. NaN is missing.
    metrics: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def from_table(
        cls,
        rows: pa.Table,
        encoding: Encoding,
        treated_arms: list[str],
        score_columns: Mapping[str, str] | None = None,
    ) -> Self:
        """Drops the treated rows whose arm is not in `treated_arms`."""
        arm_index = pc.index_in(rows["arm"], pa.array(treated_arms, pa.string())).fill_null(-2)
        arm = np.where(rows["is_control"].to_numpy(), CONTROL, arm_index.to_numpy() + 1)
        experiment_ids = rows["experiment_id"].combine_chunks()
        dataset = cls(
            inputs=ModelInput(encoding.transform(rows)),
            arm=arm,
            outcome=rows["outcome"].to_numpy(),
            weight=1 / rows["probability"].to_numpy(),
            experiment=experiment_ids.dictionary_encode().indices.to_numpy(),
            unit=np.unique(rows["hash_key"].to_numpy(), return_inverse=True)[1],
            fold=rows["fold"].to_numpy(),
            bucket=rows["bucket"].to_numpy(),
            is_test=rows["is_test"].to_numpy(),
            has_other_arms=bool((arm < CONTROL).any()),
            scores={name: rows[c].to_numpy() for name, c in (score_columns or {}).items()},
            metrics={
                name: rows[name].cast(pa.float64()).to_numpy()
                for name in sorted(filter(METRIC_COLUMNS.fullmatch, rows.column_names))
            },
        )
        return dataset.select_rows(arm >= CONTROL)

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The per-row fields other than `inputs`. Data fingerprints depend on their order."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def is_treated(self) -> np.ndarray:
        return self.arm != CONTROL

    @property
    def is_two_armed(self) -> bool:
        """Whether each row's control and treatment probabilities sum to 1."""
        return self.arm.max() == 1 and not self.has_other_arms

    @property
    def stabilised_weight(self) -> np.ndarray:
        """`weight`, scaled to a mean of 1 within each arm."""
        arm_means = np.bincount(self.arm, self.weight) / np.maximum(np.bincount(self.arm), 1)
        return self.weight / arm_means[self.arm]

    def select_rows(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        arrays = {name: values[mask] for name, values in self.arrays.items()}
        scores, metrics = (
            {name: values[mask] for name, values in each.items()}
            for each in (self.scores, self.metrics)
        )
        return replace(self, inputs=self.inputs[mask], scores=scores, metrics=metrics, **arrays)

    def merge_treated_arms(self) -> Self:
        """One treated arm, in which each arm of an experiment has an equal part."""
        arm_counts = np.bincount(np.unique(np.c_[self.experiment, self.arm], axis=0)[:, 0]) - 1
        weight = self.weight / np.where(self.is_treated, arm_counts[self.experiment], 1)
        return replace(self, arm=1 * self.is_treated, weight=weight, has_other_arms=True)

    def get_comparison_mask(self, arm: int) -> np.ndarray:
        """The rows of `arm` and of control, in the experiments that include `arm`."""
        has_arm = np.isin(self.experiment, np.unique(self.experiment[self.arm == arm]))
        return has_arm & ((self.arm == arm) | (self.arm == CONTROL))

    def select_comparison(self, arm: int) -> Self:
        return self.select_rows(self.get_comparison_mask(arm))

    def compute_pseudo_outcome(self) -> np.ndarray:
        """An unbiased estimate of each row's uplift under `weight`, in a two-arm comparison."""
        residual = self.outcome - self.inputs.get_column(PREDICTED_OUTCOME)
        centred = residual - np.average(residual, weights=self.weight)
        return np.where(self.is_treated, 2, -2) * centred

    def estimate_effect(self, mask: np.ndarray) -> tuple[float, float, float]:
        """The observed uplift of the rows in `mask`, and its 95% confidence interval."""
        mean, error = self.estimate_mean(self.compute_pseudo_outcome(), mask)
        return mean, mean - Z_95 * error, mean + Z_95 * error

    def estimate_mean(
        self, values: np.ndarray, mask: np.ndarray | None = None
    ) -> tuple[float, float]:
        """The weighted mean over `mask`, and its standard error clustered by `unit`."""
        weight = self.weight if mask is None else self.weight * mask
        mean = float((weight * values).sum() / weight.sum())
        unit_residuals = np.bincount(self.unit, weight * (values - mean))
        return mean, float(np.sqrt((unit_residuals**2).sum()) / weight.sum())

    def compute_z_score(self, values: np.ndarray, mask: np.ndarray | None = None) -> float:
        mean, error = self.estimate_mean(values, mask)
        return mean / error if error > 1e-15 else 0.0
