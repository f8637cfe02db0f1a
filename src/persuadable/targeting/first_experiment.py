"""Sizes the first randomised experiment of a project that has only an event log."""

import math
from dataclasses import dataclass

from persuadable.config.settings import Power, Settings
from persuadable.experiment.arms import resolve_by_arm
from persuadable.experiment.sample_size import compute_required_size

DEFAULT_RELATIVE_EFFECT = 0.1
MAX_BASELINE = 0.9
DEFAULT_ARM = "contact"


@dataclass(frozen=True)
class EligiblePopulation:
    customer_count: int
    # None if there are no customers.
    weekly_buying_rate: float | None
    weekly_revenue: float | None = None


@dataclass(frozen=True)
class FirstExperimentDesign:
    arm: str
    # The sample size for the planned power, before the population and the limits constrain it.
    needed_count: int
    treated_count: int
    control_count: int
    baseline: float
    effect: float
    contact_cost: float | None
    coupon_cost: float


def design_first_experiment(
    population: EligiblePopulation, settings: Settings
) -> list[FirstExperimentDesign]:
    """One row, or none if no customer can be treated or the buying rate is 0 or 1.

    Without `uplift_power`, the design detects DEFAULT_RELATIVE_EFFECT on the log's buying rate.
    """
    weekly_rate = population.weekly_buying_rate or 0
    if not population.customer_count or not 0 < weekly_rate < 1:
        return []
    baseline = min(1 - (1 - weekly_rate) ** (settings.outcome_days / 7), MAX_BASELINE)
    power = settings.power or Power(baseline=baseline, effect=DEFAULT_RELATIVE_EFFECT * baseline)
    costs = settings.contact_cost
    arm = next(iter(costs), DEFAULT_ARM) if isinstance(costs, dict) else DEFAULT_ARM
    cost = resolve_by_arm(costs, [arm])[arm]
    required_size = math.ceil(compute_required_size(power))
    sample_size = min(required_size, population.customer_count)
    budget, max_contacts = settings.limits
    coupon_cost = resolve_by_arm(settings.coupon_cost, [arm])[arm] or 0
    treated_outcome = power.baseline + power.effect
    if settings.outcome == "revenue" and not power.sd:
        treated_outcome *= (population.weekly_revenue or 0) / weekly_rate
    mean_cost = (cost or 0) + coupon_cost * treated_outcome
    affordable_count = budget / mean_cost if mean_cost > 0 else math.inf
    treated_count = int(min(sample_size * power.treated_share, affordable_count, max_contacts))
    if not treated_count:
        return []
    return [
        FirstExperimentDesign(
            arm=arm,
            needed_count=required_size,
            treated_count=treated_count,
            control_count=sample_size - treated_count,
            baseline=power.baseline,
            effect=power.effect,
            contact_cost=cost,
            coupon_cost=coupon_cost,
        )
    ]
