"""The campaigns' lists, chosen together, against a linear programme."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import linprog

from persuadable.targeting.allocation import allocate_arms, select_by_arm
from persuadable.targeting.ownership import Claim, assign_targets


def draw_claims(seed, customer_count, has_ties=False):
    """Three campaigns with overlapping audiences, which mostly compete for the same customers."""
    random, claims = np.random.default_rng(seed), []
    responsiveness = random.gamma(2, 0.5, customer_count)
    for arm_count, cap in ((1, np.inf), (2, np.inf), (1, customer_count // 5)):
        customers = np.flatnonzero(random.random(customer_count) < 0.8)
        gain = responsiveness[customers, None] * random.uniform(1, 4, arm_count)
        gain = gain.round() if has_ties else gain * random.lognormal(0, 0.3, gain.shape)
        cost = np.ones(gain.shape) * random.uniform(0.5, 1.5, arm_count)
        budget = customer_count * random.uniform(0.15, 0.3)
        claims.append(Claim(customers, gain - cost, cost, budget, cap))
    return claims


def compute_profit(claim, is_available):
    """The profit of the claim's best list among these customers, and that list's customers."""
    profit = np.where(is_available[claim.customers, None], claim.profit, -np.inf)
    arm = allocate_arms(profit, claim.cost, claim.budget, claim.max_contacts)
    assert select_by_arm(claim.cost, arm).sum() <= claim.budget
    assert (arm >= 0).sum() <= claim.max_contacts
    return select_by_arm(claim.profit, arm).sum(), claim.customers[arm >= 0]


def compute_joint_profit(claims, customer_count):
    owner = assign_targets(claims, customer_count)
    return sum(compute_profit(claim, owner == index)[0] for index, claim in enumerate(claims))


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_joint_lists_are_within_a_percent_of_the_optimum(seed, has_ties):
    claims = draw_claims(seed, 600, has_ties)
    customers = np.concatenate([np.repeat(c.customers, c.cost.shape[1]) for c in claims])
    limits = block_diag(*([c.cost.ravel(), np.ones(c.cost.size)] for c in claims))
    bounds = [limit for c in claims for limit in (c.budget, min(c.max_contacts, 600))]
    optimum = -linprog(
        -np.concatenate([c.profit.ravel() for c in claims]),
        np.vstack([limits, np.arange(600)[:, None] == customers]),
        bounds + [1] * 600,
    ).fun
    assert 0.99 * optimum <= compute_joint_profit(claims, 600) <= optimum * (1 + 1e-9)


def test_the_joint_lists_earn_more_than_lists_filled_in_turn():
    """`pytest -s` prints the ratio."""
    ratios = []
    for seed in range(10):
        claims, is_available, total = draw_claims(seed, 10_000), np.ones(10_000, bool), 0
        for claim in claims:
            profit, customers = compute_profit(claim, is_available)
            is_available[customers], total = False, total + profit
        ratios.append(compute_joint_profit(claims, 10_000) / total)
    print(f"\njoint over sequential profit: {np.mean(ratios):.3f}, from {min(ratios):.3f}")
    assert min(ratios) > 1


def test_without_limits_each_customer_goes_to_the_best_offer():
    claims = [replace(c, budget=np.inf, max_contacts=np.inf) for c in draw_claims(0, 500)]
    best = np.zeros((3, 500))
    for row, claim in zip(best, claims, strict=True):
        row[claim.customers] = claim.profit.max(axis=1).clip(0)
    assert compute_joint_profit(claims, 500) == pytest.approx(best.max(axis=0).sum())
