"""Encodes feature columns as the numeric matrix that every predictor takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.stats.bins import count_values
from persuadable.stats.features import FeatureSpec
from persuadable.text import format_names

MAX_LEVELS = 50
MIN_ROWS_PER_LEVEL = 20


@dataclass(frozen=True)
class EncodedFeature:
    feature: str
    column_name: str
    # None for a numeric feature.
    levels: list[str | None] | None
    # What null is replaced by, if too few training rows were null to learn from.
    fill_value: float | str | None = None

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)


def _encode_feature(spec: FeatureSpec, column: pa.ChunkedArray) -> EncodedFeature:
    is_filled = pc.is_null(column, nan_is_null=True).to_numpy().sum() < MIN_ROWS_PER_LEVEL
    if spec.kind == "number":
        median = pc.quantile(column, interpolation="lower")[0].as_py() if is_filled else None
        return EncodedFeature(spec.feature, spec.column_name, None, median)
    counts = count_values(column)[:MAX_LEVELS]
    levels = [level for level, count in counts if count >= MIN_ROWS_PER_LEVEL] or [None]
    return EncodedFeature(spec.feature, spec.column_name, levels, levels[0] if is_filled else None)


@dataclass(frozen=True)
class Encoding:
    """A number is one column, and a category is one-hot over its frequent levels.

    Null is NaN or a level of its own if it was frequent in training, and otherwise the training
    rows' median or most frequent level.
    """

    features: list[EncodedFeature]

    @classmethod
    def from_table(cls, rows: pa.Table, specs: Iterable[FeatureSpec]) -> Self:
        specs = sorted(specs, key=lambda spec: spec.column_name)
        return cls([_encode_feature(spec, rows[spec.column_name]) for spec in specs])

    @property
    def feature_names(self) -> list[str]:
        return [feature.feature for feature in self.features]

    @property
    def columns(self) -> list[tuple[str, str | None]]:
        """Each matrix column's feature name and, for a category, its level."""
        return [
            (feature.feature, None if feature.levels is None else level or "missing")
            for feature in self.features
            for level in feature.levels or [None]
        ]

    def sum_by_feature(self, values: np.ndarray) -> np.ndarray:
        """Sums `values`, whose last axis is the matrix column, over each feature's columns."""
        starts = np.cumsum([0, *(feature.width for feature in self.features[:-1])])
        return np.add.reduceat(values, starts, axis=-1)

    def check_compatibility(self, catalog: Iterable[FeatureSpec]) -> str | None:
        """Names the features that `catalog` lacks or has as another kind, or returns None."""
        available = {(spec.column_name, spec.kind == "number") for spec in catalog}
        missing = [
            feature.feature
            for feature in self.features
            if (feature.column_name, feature.levels is None) not in available
        ]
        if not missing:
            return None
        return f"it needs the features {format_names(missing)}, which the inputs lack"

    def transform(self, rows: pa.Table) -> np.ndarray:
        matrix = np.empty((rows.num_rows, len(self.columns)), np.float32, order="F")
        start = 0
        for feature in self.features:
            column = rows[feature.column_name]
            if feature.levels is None:
                values = np.clip(column.to_numpy(), -1e30, 1e30, out=matrix[:, start])
                if feature.fill_value is not None:
                    values[np.isnan(values)] = feature.fill_value
            else:
                column = column.fill_null(pa.scalar(feature.fill_value, pa.string()))
                levels = pa.array(feature.levels, pa.string())
                codes = pc.index_in(column, levels).fill_null(-1).to_numpy()
                matrix[:, start : start + feature.width] = codes[:, None] == range(feature.width)
            start += feature.width
        return matrix
