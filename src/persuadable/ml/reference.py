"""The training distributions that are stored with a model, as the reference for drift checks."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
from scipy.special import chdtri

from persuadable.hashing import to_json
from persuadable.stats.bins import MISSING_BIN, Bin, iter_feature_bins
from persuadable.stats.features import FeatureSpec

SAMPLE_SIZE = 100_000
FALSE_ALARM_RATE = 0.001


@dataclass(frozen=True)
class ScoreCutoff:
    """An entry of the evaluation's `cutoffs`."""

    score: str
    reference_share: float
    cutoff: float | None = None


@dataclass(frozen=True, kw_only=True)
class ReferenceBin(Bin):
    """`bin_set` is the model version."""

    model_kind: str
    # None for the propensity model.
    campaign: str | None
    source: str
    window_days: int | None
    is_modelled: bool
    # The chi-square critical value, Bonferroni-corrected over the features of all models.
    noise_chi_square: float


class BinSource(Protocol):
    """The columns of a selected model that `list_reference_bins` reads. All may be null."""

    @property
    def kind(self) -> str | None: ...
    @property
    def campaign(self) -> str | None: ...
    @property
    def model_version(self) -> str | None: ...
    @property
    def bins(self) -> str | None: ...


def compute_cutoff(score: np.ndarray) -> tuple[float, float]:
    """The 90th percentile of `score`, and the share above it, which ties can make less than 10%."""
    cutoff = float(np.quantile(score, 0.9)) if len(score) else 0.0
    return cutoff, (score > cutoff).sum() / max(len(score), 1)


def _drop_unused_fields(feature_bin: Bin) -> dict[str, object]:
    fields = asdict(feature_bin)
    if feature_bin.category is None:
        del fields["category"]
    if feature_bin.kind != "number" or feature_bin.bin == MISSING_BIN:
        del fields["lower_bound"], fields["upper_bound"]
    return fields


def build_bins_json(
    modelled: Sequence[FeatureSpec], catalog: Sequence[FeatureSpec], rows: pa.Table
) -> str:
    """Event features are binned on active customers, as the dormant share grows in any log."""
    sample = rows.slice(0, SAMPLE_SIZE)
    active_sample = rows.filter(rows["is_active"]).slice(0, SAMPLE_SIZE)
    tenure = [spec for spec in catalog if spec.column_name == "tenure_days"]
    return to_json(
        [
            _drop_unused_fields(feature_bin)
            | {"is_modelled": spec in modelled}
            | {"source": spec.source, "window_days": spec.window_days}
            for spec in [*modelled, *tenure]
            if (feature_sample := active_sample if spec.source == "events" else sample).num_rows
            for feature_bin in iter_feature_bins("", spec, feature_sample)
        ]
    )


def list_reference_bins(models: Iterable[BinSource]) -> list[ReferenceBin]:
    """Pass every selected model, because `noise_chi_square` depends on all of their features."""
    rows = [
        row
        | {"bin_set": model.model_version, "model_kind": model.kind}
        | {"campaign": model.campaign if model.kind == "uplift" else None}
        for model in models
        for row in json.loads(model.bins or "[]")
    ]
    bin_counts = Counter((row["bin_set"], row["feature"]) for row in rows if row["reference_count"])
    for row in rows:
        degrees_of_freedom = max(bin_counts[row["bin_set"], row["feature"]] - 1, 1)
        row["noise_chi_square"] = chdtri(degrees_of_freedom, FALSE_ALARM_RATE / len(bin_counts))
    return [ReferenceBin(**row) for row in rows]
