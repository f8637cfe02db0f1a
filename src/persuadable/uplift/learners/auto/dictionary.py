"""The shapes that an effect can take along one column, as values in [0, 1] by quantile."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from persuadable.ml.quantile_binner import NORMAL_SCORES, QUANTILE_COUNT, QUANTILE_MIDPOINTS


@dataclass(frozen=True)
class Dictionary:
    # A (quantile, shape) array.
    shapes: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def from_families(cls, families: list[tuple[float, np.ndarray]]) -> Self:
        """Each family has a prior probability, which its shapes share equally."""
        shapes = np.hstack([family for _, family in families]).astype(float)
        prior = [np.full(family.shape[1], share / family.shape[1]) for share, family in families]
        shapes = (shapes - shapes.min(axis=0)) / np.ptp(shapes, axis=0)
        return cls(shapes, np.log(np.concatenate(prior)))

    @cached_property
    def squares(self) -> np.ndarray:
        return self.shapes**2

    def add_complements(self) -> Self:
        """Without a free intercept, a shape and its complement are different models."""
        shapes = np.hstack([self.shapes, 1 - self.shapes])
        return type(self)(shapes, np.tile(self.log_prior - np.log(2), 2))


def build_dictionary(step_count: int, knot_count: int) -> Dictionary:
    rank, normal = QUANTILE_MIDPOINTS[:, None], NORMAL_SCORES[:, None]
    knots, hinges = np.arange(1, knot_count) / knot_count, np.linspace(-1.5, 1.5, 7)
    bumps = [np.exp(-(((rank - knots) / width) ** 4)) for width in (0.1, 0.17, 0.27)]
    starts, ends = (knots[indices] for indices in np.triu_indices(len(knots), 2))
    return Dictionary.from_families(
        [
            (0.38, rank > np.arange(1, step_count) / step_count),
            (0.19, np.hstack([expit((rank - knots) / width) for width in (0.04, 0.1)])),
            (0.19, np.hstack([rank, normal, np.exp(normal / 2)])),
            (0.10, np.hstack([np.maximum(normal, hinges), np.minimum(normal, hinges)])),
            (0.07, np.hstack(bumps)),
            (0.07, (rank > starts) & (rank < ends)),
        ]
    )


SHAPES = build_dictionary(QUANTILE_COUNT, 16)
SIGNED_SHAPES = SHAPES.add_complements()
