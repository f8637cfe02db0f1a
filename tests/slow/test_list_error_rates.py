"""How often a list is given, and its interval holds the true profit. `pytest -s` prints them."""

from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import pandas as pd
import pytest
from list_simulations import World, select_keen_half, simulate_list
from rates import assert_rate_at_least, assert_rate_at_most

RUN_COUNT = 200
# A contact loses next to nothing, which is the hardest case to tell from a profit.
LOSING_WORLDS = {
    "one arm, 20% buy": World(4_000, 0.2, cost=0.0501, other_effect=0.05),
    "one arm, 2% buy, 90/10": World(16_000, 0.02, cost=0.0001, control_share=0.1),
    "seven arms, 20% buy": World(8_000, 0.2, cost=0.0001, arm_count=7),
    "seven arms, 2% buy": World(20_000, 0.02, cost=0.0001, arm_count=7),
}
PAYING_WORLDS = {
    "everyone responds": World(4_000, 0.2, cost=0.04, z_score=4),
    "everyone responds, 2% buy": World(16_000, 0.02, cost=0.005, z_score=4),
    "half respond": World(4_000, 0.2, cost=0.04, z_score=4, responders=select_keen_half),
    "one arm of seven works": World(8_000, 0.2, cost=0.04, z_score=4, arm_count=7),
}


def simulate_lists(world):
    with ProcessPoolExecutor() as pool:
        return pd.DataFrame(pool.map(simulate_list, repeat(world), range(RUN_COUNT)))


@pytest.mark.parametrize("name", LOSING_WORLDS)
def test_losing_contacts_give_no_list(name):
    lists = simulate_lists(LOSING_WORLDS[name])
    assert_rate_at_most(f"a list, {name}", lists.contacts > 0, 0.05)


@pytest.mark.parametrize("name", PAYING_WORLDS)
def test_paying_contacts_give_a_list_whose_interval_holds_the_truth(name):
    lists = simulate_lists(PAYING_WORLDS[name])
    sent = lists[lists.contacts > 0]
    print(f"\npromised over true profit: {sent.promised_profit.sum() / sent.true_profit.sum():.2f}")
    is_covered = sent.true_profit.between(sent.ci_low, sent.ci_high)
    assert_rate_at_least(f"coverage, {name}", is_covered, 0.9)
    assert_rate_at_least(f"a list, {name}", lists.contacts > 0, 0.9)
