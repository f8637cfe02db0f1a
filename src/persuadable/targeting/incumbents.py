"""The list that a team's own score would give, at the cost of ours."""

from collections.abc import Sequence

import numpy as np

from persuadable.config.settings import Settings
from persuadable.uplift.evidence import BAND_COUNT, ModelEvidence
from persuadable.uplift.model_arms import ModelArm


def compute_band_costs(
    evidence: ModelEvidence, arms: Sequence[ModelArm], settings: Settings
) -> dict[str, np.ndarray]:
    """By score, the cost of one contact as an (arm, band) array."""
    ordered = sorted(arms, key=lambda arm: arm.arm_number)
    contact, coupon = np.array([[(a.contact_cost or 0, a.coupon_cost)] for a in ordered]).T
    count_redemptions = np.vectorize(settings.count_redemptions)
    return {
        name: contact.T + coupon.T * count_redemptions(ranking.treated_outcome).clip(0)
        for name, ranking in evidence.incumbents.items()
    }


def fill_top_bands(
    unit_costs: np.ndarray, arm_counts: np.ndarray, total_cost: float, audience_size: float
) -> np.ndarray:
    """Contacts by arm and band, from the highest band down, in the proportions of `arm_counts`.

    They cost `total_cost`, or number as many as `arm_counts` if that is 0. The audience needs no
    scores, because its bands are taken to be of equal size, as the experiment's are.
    """
    contact_count = arm_counts.sum()
    band_counts = arm_counts[:, None] / max(contact_count, 1) * audience_size / BAND_COUNT
    sizes = (band_counts * (unit_costs if total_cost else np.ones(BAND_COUNT))).sum(axis=0)
    remaining = (total_cost or contact_count) - (np.cumsum(sizes[::-1])[::-1] - sizes)
    return band_counts * np.clip(remaining / np.maximum(sizes, 1e-12), 0, 1)
