"""Converts the `X` of the scikit-learn API to the Arrow table that an `Encoding` takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from persuadable.stats.features import FeatureSpec
from persuadable.text import format_names


def to_frame(X: Any, feature_names: Sequence[str] | None = None) -> pd.DataFrame:
    """A DataFrame's columns are matched to `feature_names` by name, and an array's by position."""
    if isinstance(X, pd.DataFrame):
        frame = X.rename(columns=str)
        if frame.columns.has_duplicates:
            duplicates = frame.columns[frame.columns.duplicated()].unique()
            raise ValueError(f"X has the duplicate columns {format_names(duplicates)}.")
        if missing := [name for name in feature_names or () if name not in frame]:
            raise ValueError(f"X lacks the columns {format_names(missing)}, which fit was given.")
        return frame
    matrix = np.asarray(X)
    if matrix.ndim != 2:
        raise ValueError(f"X must be two-dimensional, but its shape is {matrix.shape}.")
    if feature_names is None:
        return pd.DataFrame(matrix.astype(float, copy=False)).rename(columns=str)
    if matrix.shape[1] != len(feature_names):
        raise ValueError(
            f"X has {matrix.shape[1]} columns, but fit was given {len(feature_names)}."
        )
    return pd.DataFrame(matrix, columns=feature_names)


def infer_feature_specs(frame: pd.DataFrame) -> list[FeatureSpec]:
    if frame.columns.empty:
        raise ValueError("X has no columns.")
    specs = []
    for name, dtype in frame.dtypes.items():
        is_number = types.is_numeric_dtype(dtype)
        if not (
            is_number or isinstance(dtype, pd.CategoricalDtype) or types.is_string_dtype(dtype)
        ):
            raise ValueError(f'X["{name}"] has dtype {dtype}. Convert it to a number or category.')
        specs.append(FeatureSpec(name, name, "number" if is_number else "label", "experiment"))
    return specs


def _convert_column(column: pd.Series, kind: str) -> pa.Array:
    if kind == "number":
        try:
            return pa.array(column.to_numpy(float, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(f'X["{column.name}"] must be numeric: {error}') from error
    codes, levels = pd.factorize(column)
    # pandas converts integer codes to floats as soon as one of them is missing.
    labels = [f"{x:.0f}" if isinstance(x, float) and x.is_integer() else str(x) for x in levels]
    return pa.array(labels, pa.string()).take(pa.array(codes, mask=codes < 0))


def to_feature_table(frame: pd.DataFrame, specs: Sequence[FeatureSpec]) -> pa.Table:
    return pa.table({s.column_name: _convert_column(frame[s.feature], s.kind) for s in specs})
