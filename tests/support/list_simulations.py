"""Experiments with a known profit, for the error rates of the decision to give a list."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from model_training import FEATURES
from targeting import build_list, fit_version
from threadpoolctl import threadpool_limits

AUDIENCE_SIZE = 5_000


def select_everyone(rows):
    return np.ones(len(rows))


def select_keen_half(rows):
    return 1.0 * (rows.keen > 0)


@dataclass(frozen=True)
class World:
    """One unit of the outcome has the value 1. Only the first arm differs from `other_effect`."""

    size: int
    base_rate: float
    cost: float
    arm_count: int = 1
    control_share: float | None = None
    other_effect: float = 0
    # The customers of the best list, whose profit on all rows is `z_score` standard errors.
    responders: Callable = select_everyone
    z_score: float | None = None

    @property
    def shares(self):
        control = self.control_share or 1 / (self.arm_count + 1)
        return np.array([control, *[(1 - control) / self.arm_count] * self.arm_count])

    def draw_customers(self, random, size):
        rows = pd.DataFrame(random.normal(size=(size, len(FEATURES))), columns=FEATURES)
        return rows.assign(base_rate=self.base_rate * np.where(rows.loyal > 0, 1.4, 0.6))

    def compute_effects(self, rows, arm_number):
        effect = self.other_effect
        if self.z_score:
            counts = self.size * self.responders(rows).mean() * self.shares[:2]
            for _ in range(20):
                rates = np.array([self.base_rate, self.base_rate + effect])
                effect = self.cost + self.z_score * np.sqrt((rates * (1 - rates) / counts).sum())
        return np.where((arm_number == 0) & (self.responders(rows) > 0), effect, self.other_effect)

    def simulate_experiment(self, seed):
        random = np.random.default_rng([0, seed])
        rows = self.draw_customers(random, self.size)
        arm = random.choice(self.arm_count + 1, self.size, p=self.shares)
        rate = rows.base_rate + (arm > 0) * self.compute_effects(rows, arm - 1)
        return rows.assign(
            arm=np.where(arm > 0, arm.astype(str), "control"),
            treatment=arm > 0,
            probability=self.shares[arm],
            outcome=1.0 * (random.random(self.size) < rate),
        )

    def evaluate_list(self, version, seed, **settings):
        """The list's row of the policies, with its `true_profit`."""
        customers = self.draw_customers(np.random.default_rng([1, seed]), AUDIENCE_SIZE)
        contacts, policy = build_list(version, customers, 1, self.cost, **settings)
        effects = [self.compute_effects(customers, arm) for arm in range(self.arm_count)]
        profit = (np.array(effects)[contacts.arm_number, contacts.index] - self.cost).sum()
        return {**policy, "true_profit": profit}


def simulate_list(world, seed, **settings):
    with threadpool_limits(1):
        return world.evaluate_list(fit_version(world.simulate_experiment(seed)), seed, **settings)
