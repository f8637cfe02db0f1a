"""The sample size that `uplift_power` requires."""

import math
from dataclasses import dataclass

from persuadable.config.settings import Power
from persuadable.logs import log_info
from persuadable.stats.power import compute_sample_size


@dataclass(frozen=True)
class SampleSize:
    """A row of `uplift_sample_size`."""

    baseline: float
    effect: float
    power: float
    alpha: float
    treated_share: float
    customer_count: int
    treated_count: int
    control_count: int


def compute_required_size(spec: Power) -> float:
    """The size of both arms together, with a Bonferroni correction for `spec.comparisons`."""
    return compute_sample_size(
        baseline=spec.baseline,
        effect=spec.effect,
        standard_deviation=spec.sd,
        power=spec.power,
        alpha=spec.alpha / spec.comparisons,
        treated_share=spec.treated_share,
    )


def plan_sample_size(spec: Power | None) -> list[SampleSize]:
    """One row, which is also logged, or none if `spec` is None."""
    if spec is None:
        return []
    required_size = compute_required_size(spec)
    treated_count = math.ceil(required_size * spec.treated_share)
    control_count = math.ceil(required_size * (1 - spec.treated_share))
    customer_count = treated_count + control_count
    log_info(
        f"To detect {spec.effect:+g} on a baseline of {spec.baseline:g} with {spec.power:.0%} "
        f"power, assign {customer_count:,} customers: {treated_count:,} treated, "
        f"{control_count:,} control."
    )
    return [
        SampleSize(
            baseline=spec.baseline,
            effect=spec.effect,
            power=spec.power,
            alpha=spec.alpha,
            treated_share=spec.treated_share,
            customer_count=customer_count,
            treated_count=treated_count,
            control_count=control_count,
        )
    ]
