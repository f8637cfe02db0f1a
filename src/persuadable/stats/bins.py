"""Chooses the bins in which SQL counts customers for the balance and drift checks."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.stats.features import FeatureSpec

MISSING_BIN = 0
OTHER_BIN = -1
DECILE_COUNT = 10
MAX_CATEGORIES = 20


@dataclass(frozen=True, kw_only=True)
class Bin:
    """The interval from `lower_bound` up to but excluding `upper_bound`, or one `category`."""

    bin_set: str
    feature: str
    column_name: str
    kind: str
    bin: int
    label: str
    lower_bound: float | None = None
    upper_bound: float | None = None
    category: str | None = None
    reference_count: int


def assign_deciles(values: np.ndarray) -> np.ndarray:
    """Zero-based and consecutive. Tied values share a decile, so there may be fewer than ten."""
    edges = np.quantile(values, np.arange(1, DECILE_COUNT) / DECILE_COUNT)
    return np.unique(np.searchsorted(edges, values, side="right"), return_inverse=True)[1]


def compute_cut_points(values: np.ndarray) -> np.ndarray:
    """The lower bounds of the mid-rank deciles. A value in 10% of the rows gets its own bin."""
    distinct, counts = np.unique(values, return_counts=True)
    if not len(distinct):
        return distinct
    decile = np.floor(DECILE_COUNT * (np.cumsum(counts) - counts / 2) / len(values))
    frequent = distinct[counts * DECILE_COUNT >= len(values)]
    decile_starts = distinct[1:][np.diff(decile) > 0]
    # A frequent value's bin ends at the next distinct value, or just above the maximum.
    successors = np.append(distinct, distinct[-1] + max(abs(distinct[-1]), 1) * 1e-9)
    frequent_ends = successors[np.searchsorted(distinct, frequent) + 1]
    return np.unique(np.concatenate([decile_starts, frequent, frequent_ends]))


def count_values(column: pa.ChunkedArray) -> list[tuple[str | None, int]]:
    """(value, count) pairs by descending count, and then by value."""
    counts = [(row["values"], row["counts"]) for row in pc.value_counts(column).to_pylist()]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0] or ""))


def _format_interval(values: np.ndarray, lower: float, upper: float) -> str:
    if len(values) and values.min() == values.max():
        return f"{values[0]:,.6g}"
    if lower == -np.inf:
        return "any value" if upper == np.inf else f"below {upper:,.6g}"
    if upper == np.inf:
        return f"{lower:,.6g} or more" if len(values) else f"above {lower:,.6g}"
    return f"{lower:,.6g} to under {upper:,.6g}"


def _iter_numeric_bins(
    create_bin: Callable[..., Bin], values: np.ndarray, is_recency: bool
) -> Iterator[Bin]:
    cut_points = compute_cut_points(values)
    if is_recency:
        # Multiples of 7 days, so that the weekday of the as-of time does not cause drift.
        cut_points = np.unique(np.ceil(cut_points / 7).clip(1)) * 7 + 1e-6
    bounds = [-np.inf, *cut_points, np.inf]
    for index in range(1, len(bounds)):
        lower, upper = float(bounds[index - 1]), float(bounds[index])
        bin_values = values[(values >= lower) & (values < upper)]
        yield create_bin(
            bin=index,
            label=_format_interval(bin_values, lower, upper),
            lower_bound=lower if np.isfinite(lower) else None,
            upper_bound=upper if np.isfinite(upper) else None,
            reference_count=len(bin_values),
        )


def _iter_category_bins(create_bin: Callable[..., Bin], values: pa.ChunkedArray) -> Iterator[Bin]:
    counts = count_values(values)
    for index, (category, count) in enumerate(counts[:MAX_CATEGORIES], start=1):
        yield create_bin(bin=index, label=category, category=category, reference_count=count)
    other_count = sum(count for _, count in counts[MAX_CATEGORIES:])
    yield create_bin(bin=OTHER_BIN, label="(other)", reference_count=other_count)


def iter_feature_bins(bin_set: str, spec: FeatureSpec, sample: pa.Table) -> Iterator[Bin]:
    column = sample[spec.column_name]
    create_bin = functools.partial(
        Bin, bin_set=bin_set, feature=spec.feature, column_name=spec.column_name, kind=spec.kind
    )
    yield create_bin(bin=MISSING_BIN, label="(missing)", reference_count=column.null_count)
    if spec.kind == "number":
        is_recency = spec.column_name.startswith("days_since_")
        yield from _iter_numeric_bins(create_bin, column.drop_null().to_numpy(), is_recency)
    else:
        yield from _iter_category_bins(create_bin, column.drop_null())


def compute_experiment_bins(catalog: Sequence[FeatureSpec], sample: pa.Table) -> list[Bin]:
    """The bins in which the arms are compared."""
    return [
        feature_bin
        for spec in catalog
        if spec.is_for_uplift
        for feature_bin in iter_feature_bins("experiment", spec, sample)
    ]
