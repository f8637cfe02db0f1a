"""Describes each segment by its means of the features that drive the uplift."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.ml.encoding import Encoding
from persuadable.sql import quote_literal
from persuadable.stats.features import FeatureSpec
from persuadable.text import normalise_name
from persuadable.uplift.tables import Driver

MAX_FEATURES = 8
SAMPLE_SIZE = 20_000


@dataclass(frozen=True)
class SegmentProfile:
    arm: str
    segment: str
    feature: str
    customer_share: float
    mean: float
    standardised_mean: float


@dataclass(frozen=True)
class SampleBound:
    """About `SAMPLE_SIZE` of a campaign's customers have a `hash_key` below `bound`."""

    campaign: str
    bound: float


def build_bounds_query(scores: str) -> str:
    return (
        f"select campaign, power(2, 48) * least({SAMPLE_SIZE} * count(distinct arm) / count(*), 1) "
        f"as bound from ({scores}) group by campaign"
    )


def build_sample_query(scores: str, population: str, bounds: Sequence[SampleBound]) -> str:
    """The sampled customers of each campaign, with their features and segments.

    The bounds are constants, so that both sides are filtered before the join.
    """
    limits = {each.campaign: math.ceil(each.bound) for each in bounds}
    conditions = [
        f"campaign = {quote_literal(name)} and scores.hash_key < {limit}"
        for name, limit in limits.items()
    ]
    return f"""
        select population.*, campaign, arm, segment
        from ({scores}) as scores
        inner join ({population}) as population on scores.customer_id = population.customer_id
        where
            ({" or ".join(conditions) or "false"})
            and population.hash_key < {max(limits.values(), default=0)}
    """


def _iter_profiles(
    arm: str, rows: pa.Table, segments: np.ndarray, spec: FeatureSpec
) -> Iterator[SegmentProfile]:
    """A category is described by the share of its most frequent level."""
    encoding = Encoding.from_table(rows, [spec])
    values, (name, level) = encoding.transform(rows)[:, 0].astype(float), encoding.columns[0]
    is_known = ~np.isnan(values)
    known_values = values[is_known]
    if not len(known_values) or not np.ptp(known_values):
        return
    for segment in np.unique(segments[is_known]):
        mean = values[is_known & (segments == segment)].mean()
        yield SegmentProfile(
            arm=arm,
            segment=str(segment),
            feature=name if level is None else f"{name} is {level}",
            customer_share=(segments == segment).mean(),
            mean=mean,
            standardised_mean=(mean - known_values.mean()) / known_values.std(),
        )


def compute_segment_profiles(
    sample: pa.Table, drivers: Sequence[Driver], catalog: Sequence[FeatureSpec]
) -> list[SegmentProfile]:
    """`sample` has the columns `hash_key`, `arm` and `segment`, and the features."""
    specs = {normalise_name(spec.feature): spec for spec in catalog}
    ranked = sorted(drivers, key=lambda driver: (-driver.mean_absolute_shap, driver.feature))
    sample = sample.sort_by("hash_key")
    profiles: list[SegmentProfile] = []
    for arm in sorted(sample["arm"].unique().to_pylist()):
        rows = sample.filter(pc.equal(sample["arm"], arm))
        segments = rows["segment"].to_numpy().astype(str)
        for driver in [each for each in ranked if each.arm == arm][:MAX_FEATURES]:
            profiles += _iter_profiles(arm, rows, segments, specs[normalise_name(driver.feature)])
    return profiles
