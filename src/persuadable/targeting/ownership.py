"""Gives each customer to one campaign, for the most total profit within every campaign's limits.

Only that campaign may contact the customer or hold them back, so each list stays an experiment of
its own, whose control group gets nothing from the build's other lists.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from persuadable.targeting.allocation import NO_ARM, allocate_arms

NO_OWNER = -1
# The linear programme that prices the limits is solved on a sample of this many customers.
SAMPLE_SIZE = 3_000
TIE_BREAKER = 2e-3


@dataclass(frozen=True)
class Claim:
    """One campaign's offers. `profit` and `cost` have a row for each of `customers`."""

    # Indices among all customers.
    customers: np.ndarray
    # -inf where the offer may not be made.
    profit: np.ndarray
    cost: np.ndarray
    budget: float
    max_contacts: float

    def scale_limits(self, factor: float) -> Self:
        return replace(self, budget=self.budget * factor, max_contacts=self.max_contacts * factor)

    def break_ties(self, seed: int) -> Self:
        """Prices cannot divide equal customers between two campaigns. Earlier rows mostly win."""
        count = len(self.customers)
        offset = np.arange(count) / count + np.random.default_rng(seed).random(count) / 2
        return replace(self, profit=self.profit * (1 - TIE_BREAKER * offset[:, None]))

    def select_targets(self, opportunity_cost: np.ndarray) -> np.ndarray:
        """The customers of the best list, if each forgoes `opportunity_cost` elsewhere."""
        profit = self.profit - opportunity_cost[self.customers, None]
        arm = allocate_arms(profit, self.cost, self.budget, np.floor(self.max_contacts))
        return self.customers[arm != NO_ARM]


def _compute_dual_prices(claims: Sequence[Claim], is_sampled: np.ndarray) -> np.ndarray:
    """The dual price of each claim's budget and contact limit, among the sampled customers."""
    limits = np.array([(claim.budget, claim.max_contacts) for claim in claims]).ravel()
    offers = []
    for index, claim in enumerate(claims):
        cells = np.nonzero((claim.profit > 0) & is_sampled[claim.customers, None])
        indices = np.full(len(cells[0]), index)
        offers.append([indices, claim.customers[cells[0]], claim.profit[cells], claim.cost[cells]])
    owner, customer, profit, cost = map(np.concatenate, zip(*offers, strict=True))
    prices, is_finite = np.zeros(len(limits)), np.isfinite(limits)
    if len(profit) and is_finite.any():
        distinct, customer = np.unique(customer, return_inverse=True)
        rows = np.concatenate([2 * owner, 2 * owner + 1, len(limits) + customer])
        values = np.concatenate([cost, np.ones(2 * len(cost))])
        bounds = np.append(limits, np.ones(len(distinct)))
        shape = len(bounds), len(cost)
        matrix = sparse.csr_array((values, (rows, np.tile(np.arange(len(cost)), 3))), shape)
        is_bounded = np.isfinite(bounds)
        result = linprog(-profit, matrix[is_bounded], bounds[is_bounded])
        prices[is_finite] = -result.ineqlin.marginals[: is_finite.sum()]
    return prices.reshape(-1, 2)


def _select_sample(claims: Sequence[Claim], customer_count: int) -> tuple[np.ndarray, float]:
    """A sample of the customers whom some list could reach, and its share of them."""
    no_cost = np.zeros(customer_count)
    sizes = [len(claim.select_targets(no_cost)) for claim in claims]
    # A list goes deepest into its ranking if all the others take its best customers.
    reachable = [
        claim.scale_limits((1 + sum(sizes)) / max(size, 1)).select_targets(no_cost)
        for claim, size in zip(claims, sizes, strict=True)
    ]
    candidates = np.unique(np.concatenate(reachable))
    sample = np.random.default_rng(0).permutation(candidates)[:SAMPLE_SIZE]
    return np.isin(np.arange(customer_count), sample), len(sample) / max(len(candidates), 1)


def assign_targets(claims: Sequence[Claim], customer_count: int) -> np.ndarray:
    """The index of the claim that targets each customer, or NO_OWNER.

    Each campaign in turn fills its list from the customers who are left, and pays for each what a
    later campaign would gain from them at its dual prices.
    """
    claims = [claim.break_ties(index) for index, claim in enumerate(claims)]
    is_sampled, share = _select_sample(claims, customer_count)
    prices = _compute_dual_prices([claim.scale_limits(share or 1) for claim in claims], is_sampled)
    surplus = np.zeros((len(claims) + 1, customer_count))
    for index, (claim, (money_price, contact_price)) in enumerate(zip(claims, prices, strict=True)):
        net_profit = claim.profit - money_price * claim.cost - contact_price
        surplus[index, claim.customers] = net_profit.max(axis=1, initial=0)
    owner = np.full(customer_count, NO_OWNER)
    for index, claim in enumerate(claims):
        opportunity_cost = np.where(owner == NO_OWNER, surplus[index + 1 :].max(axis=0), np.inf)
        owner[claim.select_targets(opportunity_cost)] = index
    # A price that was a little off can leave a limit with room, and a customer whom no one took.
    for index, claim in enumerate(claims):
        is_available = np.isin(owner, (NO_OWNER, index))
        owner[owner == index] = NO_OWNER
        owner[claim.select_targets(np.where(is_available, 0, np.inf))] = index
    return owner


def assign_others(owner: np.ndarray, preference: np.ndarray, random_key: np.ndarray) -> np.ndarray:
    """Gives each customer without an owner to one of their most preferred campaigns, at random.

    `preference` is a (customer, campaign) array.
    """
    is_best = preference == preference.max(axis=1, keepdims=True)
    rank = random_key % is_best.sum(axis=1)
    return np.where(
        owner == NO_OWNER, (is_best.cumsum(axis=1) > rank[:, None]).argmax(axis=1), owner
    )
