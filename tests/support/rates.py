"""Reports and judges the rates that simulations measure. `pytest -s` prints them."""

import numpy as np
from scipy.stats import binomtest

SIGNIFICANCE_LEVEL = 0.05


def report_rate(name, outcomes):
    print(f"\n{name}: {np.mean(outcomes):.2%} of {len(outcomes):,}")
    return np.mean(outcomes)


def assert_rate_at_most(name, outcomes, limit):
    """Fails if the rate is significantly above `limit`."""
    report_rate(name, outcomes)
    assert binomtest(sum(outcomes), len(outcomes), limit, "greater").pvalue > SIGNIFICANCE_LEVEL


def assert_rate_at_least(name, outcomes, limit):
    """Fails if the rate is significantly below `limit`."""
    report_rate(name, outcomes)
    assert binomtest(sum(outcomes), len(outcomes), limit, "less").pvalue > SIGNIFICANCE_LEVEL
