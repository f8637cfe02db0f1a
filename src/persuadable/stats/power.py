"""Sample size and minimum detectable effect (MDE) of a two-sided test."""

from scipy.special import ndtri

DEFAULT_POWER = 0.8


def compute_sample_size(
    *,
    baseline: float,
    effect: float,
    standard_deviation: float | None,
    power: float,
    alpha: float,
    treated_share: float,
) -> float:
    """The size of both arms together. Without `standard_deviation`, the metric is a rate."""
    treated_variance, control_variance = (
        standard_deviation**2 if standard_deviation else rate * (1 - rate)
        for rate in (baseline + effect, baseline)
    )
    variance = treated_variance / treated_share + control_variance / (1 - treated_share)
    return variance * ((ndtri(1 - alpha / 2) + ndtri(power)) / effect) ** 2


def compute_detectable_effect(standard_error: float, critical_value: float) -> float:
    return (critical_value + ndtri(DEFAULT_POWER)) * standard_error
