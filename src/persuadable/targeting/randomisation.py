"""Makes every list an experiment, by a random holdback of targets and exploration of others."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from persuadable.config.campaigns import Campaign
from persuadable.config.settings import Settings
from persuadable.targeting.allocation import NO_ARM, allocate_arms, select_by_arm
from persuadable.targeting.offers import Offers

MAX_SEARCH_STEPS = 30
# The share of the budget or the contact limit at which the search stops.
MIN_UTILISATION = 0.998
HASH_MODULUS = 2**30
OFFSET_MODULUS = 1009

ALLOCATION_SCHEMA = pa.schema(
    {
        "campaign": pa.string(),
        "customer_id": pa.string(),
        "hash_key": pa.int64(),
        "ineligible_reason": pa.string(),
        "target_number": pa.int64(),
        "arm_number": pa.int64(),
        "probability": pa.float64(),
        # These three are null where `arm_number` is NO_ARM.
        "uplift": pa.float64(),
        "benefit": pa.float64(),
        "cost": pa.float64(),
        "value": pa.float64(),
        # The customer's profit in the best list without holdback or exploration.
        "unrandomised_profit": pa.float64(),
        # Whether any arm is.
        "is_profitable": pa.bool_(),
        "is_supported": pa.bool_(),
    }
)


@dataclass(frozen=True)
class Assignment:
    target: np.ndarray
    arm: np.ndarray
    # The probability of `arm`, also where that is NO_ARM.
    probability: np.ndarray


def assign_arms(
    offers: Offers, target: np.ndarray, holdback: float, exploration: float
) -> Assignment:
    """Randomises around `target`, giving each eligible customer a chance of every arm and none."""
    arm_count, target_count = offers.arm_count, int((target != NO_ARM).sum())
    exploration_count = target_count * (1 - holdback) * exploration / (1 - exploration)
    untargeted_offer_count = offers.is_eligible.sum() * arm_count - target_count
    exploration_probability = min(
        exploration_count / max(untargeted_offer_count, 1), (1 - holdback) / (arm_count + 1)
    )
    arm, probability = np.full(len(target), NO_ARM), np.ones(len(target))
    # The high bits of `hash_key` break ties in the ranking, so the randomisation uses the low bits.
    random_key = offers.hash_key % HASH_MODULUS
    # This does not depend on `target`, so no change of scores moves a customer out of the holdback.
    is_held_back = random_key < holdback * HASH_MODULUS
    for target_arm in range(NO_ARM, arm_count):
        is_member = offers.is_eligible & (target == target_arm)
        # Indexed by arm. NO_ARM indexes the last element.
        probabilities = np.full(arm_count + 1, exploration_probability)
        if target_arm == NO_ARM:
            probabilities[NO_ARM] = 1 - arm_count * exploration_probability
        else:
            probabilities[NO_ARM] = holdback
            probabilities[target_arm] = 1 - holdback - (arm_count - 1) * exploration_probability
        # Systematic sampling keeps each probability exact, and each count within 1 of its mean.
        members = np.flatnonzero(is_member & ~is_held_back)
        members = members[np.argsort(random_key[members], kind="stable")]
        checksum = (offers.hash_key[members] % OFFSET_MODULUS).sum() % OFFSET_MODULUS
        offset = (checksum + 0.5) / OFFSET_MODULUS
        positions = (np.arange(len(members)) + offset) / max(len(members), 1) * (1 - holdback)
        sampled_arm = np.searchsorted(np.cumsum(probabilities[:-1]), positions, "right")
        arm[members] = np.where(sampled_arm == arm_count, NO_ARM, sampled_arm)
        probability[is_member] = probabilities[arm[is_member]]
    return Assignment(target, arm, probability)


def compute_target_scale(settings: Settings) -> float:
    """The targets' share of the limits, which the holdback raises and exploration lowers."""
    return (1 - settings.exploration) / (1 - settings.holdback)


def _search_assignment(
    offers: Offers, budget: float, max_contacts: float, settings: Settings
) -> Assignment:
    """Searches for the scale of the targets' limits at which the randomised list just fits."""
    profit, limits = offers.feasible_profit, np.array([budget, max_contacts])
    best = assign_arms(offers, np.full(len(profit), NO_ARM), holdback=0, exploration=0)
    scale, low, high = compute_target_scale(settings), 0.0, np.inf
    for _ in range(MAX_SEARCH_STEPS):
        target = allocate_arms(profit, offers.cost, budget * scale, np.floor(max_contacts * scale))
        candidate = assign_arms(offers, target, settings.holdback, settings.exploration)
        total_cost = select_by_arm(offers.cost, candidate.arm).sum()
        usage = np.array([total_cost, (candidate.arm != NO_ARM).sum()])
        utilisation = np.divide(usage, limits, out=np.zeros(2), where=limits > 0).max()
        if (usage > limits).any():
            high = scale
        elif utilisation > MIN_UTILISATION or np.array_equal(target, best.target):
            return candidate
        else:
            best, low = candidate, scale
        scale *= (1 + MIN_UTILISATION) / 2 / max(utilisation, 0.5)
        scale = scale if low < scale < high else (low + high) / 2
    return best


def draw_list(offers: Offers, settings: Campaign, budget: float, max_contacts: float) -> pa.Table:
    """A row of ALLOCATION_SCHEMA for each customer of `offers`."""
    assignment = _search_assignment(offers, budget, max_contacts, settings)
    profit, has_no_arm = offers.feasible_profit, assignment.arm == NO_ARM
    unrandomised_arm = allocate_arms(profit, offers.cost, budget, max_contacts)
    columns = [
        pa.repeat(settings.name, len(profit)),
        *offers.customers.columns,
        assignment.target,
        assignment.arm,
        assignment.probability,
        *(
            pa.array(select_by_arm(values, assignment.arm), mask=has_no_arm)
            for values in (offers.uplift, offers.benefit, offers.cost)
        ),
        offers.value[:, 0],
        select_by_arm(offers.profit, unrandomised_arm),
        (profit >= 0).any(axis=1),
        offers.is_supported.any(axis=1),
    ]
    return pa.table(columns, schema=ALLOCATION_SCHEMA)
