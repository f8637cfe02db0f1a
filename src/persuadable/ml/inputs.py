"""The input of every predictor."""

from dataclasses import dataclass, field
from typing import Final, Literal, Self

import numpy as np

PREDICTED_OUTCOME: Final = "predicted_outcome"
# An index into `ModelInput.features`, or the predicted outcome.
type ColumnKey = int | Literal["predicted_outcome"]


@dataclass(frozen=True)
class ModelInput:
    features: np.ndarray
    # From the outcome model that ignores the arm. Only effect predictors need it.
    predicted_outcome: np.ndarray | None = None
    # Each row's bin, by column and edges. The step functions of one model share their edges.
    bin_cache: dict[tuple[ColumnKey, bytes], np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """An array `rows` is a boolean mask."""
        outcome = self.predicted_outcome
        if isinstance(rows, slice):
            features = self.features[rows]
        else:
            # This keeps the column-major order, which saves a second copy.
            features = self.features.T.compress(rows, axis=1).T
        return type(self)(features, None if outcome is None else outcome[rows])

    def attach_predicted_outcome(self, values: np.ndarray) -> Self:
        """Rounds `values` to float32, which is the precision of every stored bin edge."""
        # Effect predictors read one column at a time.
        cache = {key: bins for key, bins in self.bin_cache.items() if key[0] != PREDICTED_OUTCOME}
        return type(self)(np.asfortranarray(self.features), values.astype(np.float32), cache)

    def get_column(self, key: ColumnKey) -> np.ndarray:
        if isinstance(key, int):
            return self.features[:, key]
        if self.predicted_outcome is None:
            raise ValueError("predicted_outcome is None. Call attach_predicted_outcome first.")
        return self.predicted_outcome
