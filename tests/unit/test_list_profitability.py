"""The decision whether the experiment backs a list."""

import re

import pytest
from list_simulations import AUDIENCE_SIZE, World, simulate_list


def test_clear_loss_gives_no_list_and_asks_for_another_offer():
    result = simulate_list(World(8_000, 0.2, cost=0.2, other_effect=0.05), 0)
    assert result["contacts"] == 0
    assert "a clear loss" in result["no_list_reason"]


def test_unclear_profit_gives_no_list_and_the_size_of_a_test():
    result = simulate_list(World(2_000, 0.2, cost=0.1, other_effect=0.1), 0)
    assert result["contacts"] == 0
    size = re.search(r"test on ([\d,]+) customers would settle it", result["no_list_reason"])[1]
    assert 2_000 < int(size.replace(",", "")) < 30_000


@pytest.mark.parametrize("limits", [{}, {"max_contacts": 50}])
def test_clear_profit_gives_a_list_whose_promise_is_not_scaled_up(limits):
    result = simulate_list(World(8_000, 0.2, cost=0.05, other_effect=0.15), 0, **limits)
    assert result["contacts"] > 0
    assert 0 < result["promised_profit"] <= result["modelled_profit"]
    assert result["ci_low"] < result["true_profit"] < result["ci_high"]


def test_niche_gives_a_list():
    world = World(20_000, 0.2, cost=0.15, z_score=12, responders=lambda rows: rows.keen > 1.9)
    result = simulate_list(world, 0)
    assert 0 < result["contacts"] < 0.05 * AUDIENCE_SIZE
    assert result["true_profit"] > 0
