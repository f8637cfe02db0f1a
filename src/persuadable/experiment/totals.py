"""Counts and probability sums of assignments, as SQL aggregates them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ProbabilitySums:
    """Sums over randomised units of p, p(1 - p), 1/p, 1/p² and p/(1 - p). None means 0.

    p is a unit's probability of its own arm.
    """

    experiment_id: str
    arm: str
    unit_count: float
    p_sum: float | None
    p_variance_sum: float | None
    weight_sum: float | None
    weight_square_sum: float | None
    odds_sum: float | None

    @property
    def contingency_sums(self) -> list[float]:
        """The sums in the field order of `ContingencyTable`."""
        sums = (
            self.unit_count,
            self.p_sum,
            self.p_variance_sum,
            self.weight_sum,
            self.weight_square_sum,
            self.odds_sum,
        )
        return [value or 0 for value in sums]


@dataclass(frozen=True, kw_only=True)
class ArmTotals(ProbabilitySums):
    """One planned arm of one experiment."""

    is_control: bool
    planned_share: float
    is_training: bool
    # Whether the input gives each assignment's probability.
    has_own_probability: bool
    customer_count: int | None


def sort_control_first(arms: Iterable[ArmTotals]) -> list[ArmTotals]:
    return sorted(arms, key=lambda arm: (not arm.is_control, arm.arm))
