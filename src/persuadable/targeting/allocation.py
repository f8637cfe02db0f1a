"""Chooses customers and arms jointly, to maximise profit within a budget and a contact limit.

`profit` and `cost` have a row for each customer and a column for each arm.
"""

import numpy as np

NO_ARM = -1
BISECTION_STEPS = 50
MAX_GREEDY_STEPS = 10


def select_by_arm(values: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """Each row's value in the column `arm`, or 0 where `arm` is NO_ARM."""
    return np.where(arm == NO_ARM, 0, values[np.arange(len(arm)), arm])


def _solve_relaxation(
    profit: np.ndarray, cost: np.ndarray, multiplier: float, max_contacts: float
) -> np.ndarray:
    """The best allocation when a Lagrange `multiplier` on cost replaces the budget."""
    # A loop over the few arms is several times faster than `argmax` along each short row.
    arm, best_net_profit = np.zeros(len(profit), int), profit[:, 0] - multiplier * cost[:, 0]
    for index in range(1, profit.shape[1]):
        net_profit = profit[:, index] - multiplier * cost[:, index]
        arm = np.where(net_profit > best_net_profit, index, arm)
        best_net_profit = np.maximum(net_profit, best_net_profit)
    arm[best_net_profit < 0] = NO_ARM
    if (excess_count := len(arm) - max_contacts) > 0:
        arm[np.argpartition(best_net_profit, int(excess_count) - 1)[: int(excess_count)]] = NO_ARM
    return arm


def _fill_budget(
    profit: np.ndarray, cost: np.ndarray, arm: np.ndarray, budget: float, max_contacts: float
) -> None:
    """Updates `arm` in place, each time with the most profitable single change that is feasible."""
    for _ in range(MAX_GREEDY_STEPS):
        current_cost = select_by_arm(cost, arm)
        gain = profit - select_by_arm(profit, arm)[:, None]
        gain[cost - current_cost[:, None] > budget - current_cost.sum()] = 0
        if (arm != NO_ARM).sum() >= max_contacts:
            gain[arm == NO_ARM] = 0
        if gain.max() <= 0:
            return
        customer_index, arm_index = np.unravel_index(gain.argmax(), gain.shape)
        arm[customer_index] = arm_index


def allocate_arms(
    profit: np.ndarray, cost: np.ndarray, budget: float, max_contacts: float
) -> np.ndarray:
    """Each customer's arm, or NO_ARM. Ties go to the earlier row.

    Bisection on the budget's Lagrange multiplier solves the linear programme, up to its one
    fractional customer. Sorting customers by their best arm does not.
    """
    allocation = np.full(len(profit), NO_ARM)
    if not len(candidates := np.flatnonzero((profit >= 0).any(axis=1))):
        return allocation
    tie_breaker = 1 - 1e-6 * np.arange(len(candidates))[:, None] / len(candidates)
    profit, cost = np.maximum(profit[candidates], -1e30) * tie_breaker, cost[candidates]
    arm = _solve_relaxation(profit, cost, 0, max_contacts)
    if select_by_arm(cost, arm).sum() > budget:
        low, high = 0.0, (profit[cost > 0] / cost[cost > 0]).max() + 1
        for _ in range(BISECTION_STEPS):
            multiplier = (low + high) / 2
            arm = _solve_relaxation(profit, cost, multiplier, max_contacts)
            is_over_budget = select_by_arm(cost, arm).sum() > budget
            low, high = (multiplier, high) if is_over_budget else (low, multiplier)
        arm = _solve_relaxation(profit, cost, high, max_contacts)
        _fill_budget(profit, cost, arm, budget, max_contacts)
    allocation[candidates] = arm
    return allocation
