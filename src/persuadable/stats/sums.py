"""The sufficient statistics of one arm and metric."""

import math
from dataclasses import dataclass, fields
from typing import Literal

type Variable = Literal["y", "c", "d", "x", "w"]
# A numerator and a denominator. Every mean is a ratio of two sums.
type Ratio = tuple[Variable, Variable]

OUTCOME: Ratio = ("y", "d")
CAPPED_OUTCOME: Ratio = ("c", "d")
COVARIATE: Ratio = ("x", "w")


@dataclass(frozen=True, kw_only=True, slots=True)
class Sums:
    """Sums over randomised units, which are clusters or customers. An omitted sum is NaN."""

    unit_count: float
    customer_count: float = math.nan
    # Units where y != 0, and where y == w.
    nonzero_count: float = math.nan
    full_count: float = math.nan
    # The weighted outcome, and the same after capping.
    y: float
    c: float = math.nan
    # The weighted denominator, which equals w unless the metric is a ratio.
    d: float
    # The weighted, centred covariate.
    x: float = math.nan
    # The weight: the inverse of the assignment probability.
    w: float = math.nan
    # Sums of each unit's products: yd is the sum of y * d.
    yy: float
    yd: float
    yx: float = math.nan
    yw: float = math.nan
    cc: float = math.nan
    cd: float = math.nan
    dd: float
    dx: float = math.nan
    dw: float = math.nan
    xx: float = math.nan
    xw: float = math.nan
    ww: float = math.nan

    def get_total(self, variable: Variable) -> float:
        return getattr(self, variable)

    def get_product(self, first: Variable, second: Variable) -> float:
        name = first + second
        return getattr(self, name if hasattr(self, name) else second + first)

    def compute_ratio(self, ratio: Ratio) -> float:
        numerator, denominator = map(self.get_total, ratio)
        return numerator / denominator if denominator else math.nan

    def compute_covariance(self, first: Ratio, second: Ratio) -> float:
        """The covariance of two ratios, by the delta method.

        With equal weights and no clusters, this is the covariance of two sample means.
        """
        (a, b), (p, q) = first, second
        denominator = self.get_total(b) * self.get_total(q)
        if self.unit_count < 2 or not denominator:
            return math.nan
        first_value, second_value = self.compute_ratio(first), self.compute_ratio(second)
        residual_product = (
            self.get_product(a, p)
            - second_value * self.get_product(a, q)
            - first_value * self.get_product(b, p)
            + first_value * second_value * self.get_product(b, q)
        )
        return residual_product / denominator * self.unit_count / (self.unit_count - 1)


SUM_COLUMNS = [field.name for field in fields(Sums)]


def pool_sums(treated: Sums, control: Sums) -> Sums:
    """Both arms as one sample, with each arm's weights rescaled to total its customer count."""

    def rescale(sums: Sums, name: str) -> float:
        degree = 0 if name.endswith("_count") else len(name)
        return getattr(sums, name) * (sums.customer_count / sums.w) ** degree

    return Sums(**{name: rescale(treated, name) + rescale(control, name) for name in SUM_COLUMNS})
