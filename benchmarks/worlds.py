"""Simulated campaigns whose true uplift is known.

The learner was developed on DEVELOPMENT, and tuned on none of the other suites.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

SCORED = 30_000
# The chance of buying without and with the campaign.
type Chances = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class World:
    size: int
    width: int
    chances: Callable[[np.ndarray], Chances]
    treated_share: float = 0.5
    # Draws an amount from its mean. With it, `chances` gives mean amounts.
    draw_amount: Callable[[np.random.Generator, np.ndarray], np.ndarray] | None = None
    # With it, the columns 2, 5, 8 and so on are skewed counts.
    has_counts: bool = False
    # With it, `chances` gives the chances of a visit, and this the chances of buying in a visit
    # that would have come anyway and in one that the campaign caused.
    conversion: Callable[[np.ndarray], Chances] | None = None

    def write(self, seed: int, directory: Path) -> None:
        """The truth is a function of correlated normals. Users see two thirds of them distorted."""
        random, rows = np.random.default_rng(seed), self.size + SCORED
        shared = random.normal(size=(rows, 3))[:, np.arange(self.width) % 3]
        z = 0.5 * shared + np.sqrt(0.75) * random.normal(size=(rows, self.width))
        if self.has_counts:
            z[:, 2::3] = random.poisson(np.exp(0.8 + 0.8 * shared[:, 2::3] + 0.4 * z[:, 2::3]))
        z[:, 2::3] = np.round(2 * z[:, 2::3]) / 2
        control, treated = self.chances(z)
        if not self.draw_amount:
            control, treated = (np.clip(chance, 0.001, 0.999) for chance in (control, treated))
        true_uplift, rates = treated - control, self.conversion and self.conversion(z)
        z[:, 1::3] = np.exp(z[:, 1::3])
        table = pd.DataFrame(z).add_prefix("x").assign(customer_id=[f"c{n}" for n in range(rows)])
        is_treated = random.random(rows) < self.treated_share
        mean = np.where(is_treated, treated, control)
        campaign = table.assign(arm=np.where(is_treated, "email", "control"))
        if self.draw_amount:
            campaign["revenue"] = self.draw_amount(random, mean)
        elif rates:
            campaign["visit"] = 1 * ((draw := random.random(rows)) < mean)
            rate = np.where(draw < control, *rates)
            campaign["converted"] = campaign.visit * (random.random(rows) < rate)
            true_uplift *= np.where(true_uplift < 0, *rates)
        else:
            campaign["converted"] = 1 * (random.random(rows) < mean)
        truth = table[["customer_id"]].assign(true_uplift=true_uplift)
        directory.mkdir(parents=True, exist_ok=True)
        campaign[: self.size].to_parquet(directory / "experiment.parquet")
        table[self.size :].to_parquet(directory / "customers.parquet")
        truth[self.size :].to_parquet(directory / "truth.parquet")


def apply_odds_effect(odds: np.ndarray, effect: np.ndarray | float) -> Chances:
    return expit(odds), expit(odds + effect)


def apply_additive_effect(odds: np.ndarray, effect: np.ndarray | float) -> Chances:
    return expit(odds), expit(odds) + effect


def add_amounts(control: np.ndarray, effect: np.ndarray) -> Chances:
    return 100 + control, 100 + control + effect


def scale_amounts(log_mean: np.ndarray, log_effect: np.ndarray) -> Chances:
    return np.exp(log_mean), np.exp(log_mean + log_effect)


def draw_normal(random: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    return random.normal(mean)


def draw_gamma(random: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    return random.gamma(4, mean / 4)


def draw_orders(random: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    """A Poisson number of orders, which average 40 each."""
    return random.gamma(2 * random.poisson(mean / 40), 20)


DEVELOPMENT = {
    "flat": World(20_000, 10, lambda z: apply_additive_effect(z[:, 0] - 1.5, 0.03)),
    "odds_ratio": World(
        50_000, 15, lambda z: apply_odds_effect(z[:, 0] + z[:, 1] * z[:, 2] / 2 - 3, 0.4)
    ),
    "many_weak": World(
        60_000, 20, lambda z: apply_odds_effect(z[:, 0] - 1.5, 0.07 * z @ (-1) ** np.arange(20))
    ),
    "wave": World(
        40_000,
        8,
        lambda z: apply_additive_effect(
            z[:, 2] / 2 - 1, 0.08 * np.sin(2 * z[:, 0]) * np.cos(z[:, 1])
        ),
    ),
    "undecided": World(
        30_000,
        12,
        lambda z: apply_additive_effect(s := z[:, :4].sum(axis=1) / 2 - 1, 0.12 * np.exp(-s * s)),
    ),
    "crossed": World(
        50_000,
        9,
        lambda z: apply_additive_effect(z[:, 5] / 2 - 1, 0.05 * np.sign(z[:, 0] * z[:, 1])),
    ),
    "small": World(2_500, 6, lambda z: apply_odds_effect(z[:, 0] - 1, 0.3 + 0.5 * z[:, 3])),
    "segments": World(
        40_000,
        25,
        lambda z: apply_additive_effect(
            z[:, :3].sum(axis=1) / 3 - 2,
            0.06 * (z[:, 5] > 0.4) + 0.04 * (abs(z[:, 6]) < 0.5) + 0.015 * z[:, 7].clip(0),
        ),
        treated_share=0.7,
    ),
    "strong": World(
        100_000,
        10,
        lambda z: apply_odds_effect(
            z[:, 0] * z[:, 1] / 2 - 0.5,
            np.sin(z[:, 2] + z[:, 3])
            + np.maximum(z[:, 4], z[:, 5]) * (z[:, 6] > 0)
            - abs(z[:, 7]) / 2,
        ),
    ),
}
UNSEEN = {
    "ladder": World(
        25_000,
        12,
        lambda z: apply_additive_effect(z[:, 1] - 1.8, 0.03 * np.floor(z[:, 4] + 1).clip(-1, 3)),
    ),
    "saturating": World(
        70_000,
        40,
        lambda z: apply_odds_effect(
            z[:, :6].sum(axis=1) / 3 - 3.5, 0.8 * expit(-2 * z[:, 0]) - 0.1
        ),
    ),
    "diagonal": World(
        20_000,
        7,
        lambda z: apply_additive_effect(abs(z[:, 2]) / 2 - 1.5, 0.12 * (z[:, 0] + z[:, 4] > 0.5)),
    ),
    "niche": World(
        80_000,
        15,
        lambda z: apply_odds_effect(
            z[:, 3] / 2 - 2.5, 1.2 * (z[:, 0] > 0.5) * (z[:, 1] < 0) * (z[:, 8] > -1)
        ),
        0.9,
    ),
    "ring": World(
        35_000,
        6,
        lambda z: apply_additive_effect(
            z[:, 5] - 1, 0.1 * np.exp(-((np.hypot(z[:, 0], z[:, 1]) - 1) ** 2) * 2)
        ),
    ),
    "thin": World(
        6_000, 30, lambda z: apply_odds_effect(z[:, 0] / 2 + z[:, 7] / 2 - 1, 0.25 - 0.3 * z[:, 7])
    ),
}
COUNTS = {
    "hump": World(
        30_000,
        15,
        lambda z: apply_additive_effect(
            np.log1p(z[:, 5]) / 2 - 2.2, np.interp(z[:, 2], [0, 3, 6, 12], [0, 0.09, 0.02, -0.07])
        ),
        has_counts=True,
    ),
    "valley": World(
        20_000,
        12,
        lambda z: apply_odds_effect(
            z[:, 0] / 2 + np.log1p(z[:, 2]) / 3 - 2, 0.5 * abs(np.log1p(z[:, 8]) - 1.3) - 0.1
        ),
        has_counts=True,
    ),
    "band": World(
        25_000,
        9,
        lambda z: apply_additive_effect(
            z[:, 3] / 2 - 1.5, 0.08 * (abs(z[:, 5] - 3) <= 1) - 0.05 * (z[:, 0] > 0.8)
        ),
        has_counts=True,
    ),
}
# About 11% visit and 2% buy.
FUNNELS = {
    "threshold": World(
        60_000,
        12,
        lambda z: apply_additive_effect(z[:, 0] / 2 - 2.5, 0.08 * (z[:, 4] > 0.2)),
        conversion=lambda z: (rate := expit(z[:, 0] / 3 + z[:, 6] / 3 - 1.7), rate),
    ),
    "gradient": World(
        80_000,
        20,
        lambda z: apply_odds_effect(z[:, 1] / 2 - 2.4, 0.35 + 0.3 * z[:, 3] - 0.2 * z[:, 8]),
        conversion=lambda z: (rate := expit(z[:, 2] / 2 - 1.7), rate),
    ),
    "browsers": World(
        50_000,
        10,
        lambda z: apply_additive_effect(
            z[:, 0] / 2 - 2.6, 0.1 * (z[:, 1] < 0.3) * (z[:, 5] > -0.5)
        ),
        conversion=lambda z: (rate := expit(z[:, 3] / 3 - 1.4), 0.7 * rate),
    ),
    "idle": World(
        60_000,
        12,
        lambda z: apply_additive_effect(z[:, 0] / 2 - 2.5, 0.08 * (z[:, 4] > 0.2)),
        conversion=lambda z: (rate := expit(z[:, 0] / 3 + z[:, 6] / 3 - 1.3), 0 * rate),
    ),
}
AMOUNTS = {
    "smooth": World(
        5_000,
        10,
        lambda z: add_amounts(
            4 * np.sin(z[:, 0] * z[:, 1]) + 2 * z[:, 3], 3 * np.cos(z[:, 4] + z[:, 6] / 2)
        ),
        draw_amount=draw_normal,
    ),
    "dense": World(
        8_000,
        30,
        lambda z: add_amounts(z @ np.cos(np.arange(30)), z @ np.sin(np.arange(30)) / 6),
        draw_amount=draw_normal,
    ),
    "sphere": World(
        4_000,
        12,
        lambda z: add_amounts(
            3 * np.tanh(z[:, 5:9].sum(axis=1)), 5 * np.exp(-(z[:, :4] ** 2).sum(axis=1) / 4)
        ),
        0.7,
        draw_normal,
    ),
    "regulars": World(
        20_000,
        15,
        lambda z: scale_amounts(3 + 0.6 * z[:, 1] + 0.3 * z[:, 2], 0.15 * np.tanh(1 - 2 * z[:, 4])),
        draw_amount=draw_gamma,
    ),
    "occasional": World(
        50_000,
        15,
        lambda z: scale_amounts(1 + 0.7 * z[:, 1] - 0.4 * z[:, 3], 0.5 * (z[:, 7] > 0.3)),
        draw_amount=draw_orders,
    ),
}
