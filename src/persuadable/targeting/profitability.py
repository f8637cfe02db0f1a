"""Tests whether the experiment shows that contacting any of the audience pays."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtri

from persuadable.stats.estimates import ALPHA, BUCKETS
from persuadable.stats.power import DEFAULT_POWER
from persuadable.uplift.evidence import BAND_COUNT, Evidence

# Each arm is tested for these numbers of its best bands. Each has a factor on its critical value,
# so that the niches take little power from the broad lists.
CRITICAL_FACTORS = {BAND_COUNT: 1, 37: 1, 25: 1, 12: 1.1, 5: 1.4, 2: 1.5, 1: 1.6}
DRAW_COUNT = 4_000


@dataclass(frozen=True)
class Profitability:
    """The candidate list with the strongest evidence. Amounts are money per contact."""

    gain: float
    cost: float
    standard_error: float
    critical_value: float

    @property
    def strength(self) -> float:
        """The z-score of the profit, as a multiple of its critical value."""
        return (self.gain - self.cost) / (self.critical_value * self.standard_error)

    @property
    def is_proven(self) -> bool:
        return self.strength > 1

    def describe_next_test(self, customer_count: int) -> str:
        """`customer_count` is the size of the experiment that gave the evidence."""
        margin = self.critical_value * self.standard_error
        finding = (
            "The experiment does not show that a list pays. In the most promising broad list, a "
            f"contact gains {self.gain:,.2f} (from {self.gain - margin:,.2f} to "
            f"{self.gain + margin:,.2f}) and costs {self.cost:,.2f}."
        )
        if self.gain + margin < self.cost:
            return (
                f"{finding} That is a clear loss, so test a cheaper or a stronger offer. "
                "uplift_power gives the size of such a test."
            )
        difference = max(abs(self.gain - self.cost), self.standard_error)
        detectable = margin + ndtri(DEFAULT_POWER) * self.standard_error
        required_count = math.ceil(customer_count * (detectable / difference) ** 2 / 100) * 100
        return (
            f"{finding} The same test on {required_count:,} customers would settle it, with "
            f"{DEFAULT_POWER:.0%} power to detect a profit of {difference:,.2f} a contact."
        )


def _compute_critical_value(bucket_errors: np.ndarray, factors: np.ndarray) -> float:
    """The 1 - ALPHA quantile of the largest z-score over its factor, by a multiplier bootstrap."""
    lengths = np.linalg.norm(bucket_errors, axis=1, keepdims=True)
    draws = np.random.default_rng(0).standard_normal((BUCKETS, DRAW_COUNT))
    z_scores = bucket_errors / np.maximum(lengths, 1e-300) @ draws
    return float(np.quantile((z_scores / factors[:, None]).max(axis=0), 1 - ALPHA))


def assess_profitability(
    evidence: Evidence, counts: np.ndarray, costs: np.ndarray, outcome_value: float
) -> Profitability | None:
    """`counts` and `costs` are those of contacting everyone, by arm and band.

    The candidates are fixed by out-of-fold scores, and the critical value allows for choosing
    among them. So if every contact loses money, the result `is_proven` with probability ALPHA at
    most. It is None if there is no one to contact.
    """
    masks, factors = [], []
    for arm, (band_count, factor) in product(range(len(counts)), CRITICAL_FACTORS.items()):
        mask = np.zeros(counts.shape)
        mask[arm, :: -evidence.band_step][:band_count] = 1
        if (mask * counts).any():
            masks.append(mask)
            factors.append(factor)
    if not masks:
        return None
    bucket_errors = np.array([evidence.compute_bucket_errors(mask * counts) for mask in masks])
    critical_value = max(
        _compute_critical_value(bucket_errors, np.array(factors)), ndtri(1 - ALPHA)
    )

    def assess_candidate(mask: np.ndarray, factor: float) -> Profitability:
        size = (mask * counts).sum()
        increment, error = evidence.estimate_increment(mask * counts / size)
        cost, error = (mask * costs).sum() / size, max(outcome_value * error, 1e-12)
        return Profitability(outcome_value * increment, cost, error, factor * critical_value)

    candidates = list(map(assess_candidate, masks, factors, strict=True))
    # An unproven niche says little about the test to run next.
    relevant = [c for c, f in zip(candidates, factors, strict=True) if c.is_proven or f == 1]
    return max(relevant, key=lambda each: each.strength)
