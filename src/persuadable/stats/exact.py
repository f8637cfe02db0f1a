"""An exact test of two rates with few events, which stays valid under repeated looks."""

import numpy as np
from scipy.special import betaln

from persuadable.stats.sums import Sums

# The weight of the prior, in events.
PRIOR_STRENGTH = 2


def _count_events(sums: Sums, is_complement: bool) -> tuple[float, float]:
    """The events and the size of an arm. Unequal weights lower both, by Kish's formula."""
    size, rate = sums.d**2 / sums.dd, sums.y / sums.d
    if is_complement:
        return min(size * (1 - rate), sums.unit_count - sums.full_count), size
    return min(size * rate, sums.nonzero_count), size


def compute_anytime_p_value(treated: Sums, control: Sums) -> float:
    """If the rates are equal, each event falls in an arm with that arm's share of the customers.

    The likelihood ratio of a beta mixture of other shares is then a martingale, so by Ville's
    inequality its inverse is a p-value at any stopping time. The rarer outcome is the event.
    """
    is_complement = treated.y / treated.d + control.y / control.d > 1
    events, sizes = np.transpose([_count_events(arm, is_complement) for arm in (treated, control)])
    shares = sizes / sizes.sum()
    prior = PRIOR_STRENGTH * shares
    log_ratio = betaln(*(prior + events)) - betaln(*prior) - events @ np.log(shares)
    return float(np.exp(-max(log_ratio, 0)))
