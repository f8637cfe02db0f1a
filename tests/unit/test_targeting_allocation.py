from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import targeting
from scipy.optimize import linprog

from persuadable.config.settings import Settings
from persuadable.stats.balance import ContingencyTable, compute_sample_ratio_p_value
from persuadable.stats.estimates import BUCKETS
from persuadable.targeting import parts
from persuadable.targeting.allocation import NO_ARM, allocate_arms, select_by_arm
from persuadable.targeting.first_experiment import EligiblePopulation, design_first_experiment
from persuadable.targeting.policies import (
    TALLY_SCHEMA,
    evaluate_policies,
)
from persuadable.targeting.randomisation import assign_arms
from persuadable.uplift.evidence import BAND_COUNT, ArmEvidence, Evidence, ModelEvidence

CUSTOMER_COUNT = 18_000
CONVERSION_VALUE = 25
MAX_UPLIFT = 0.2


def simulate_offers(arm_costs):
    """Each arm's uplift is uniform up to MAX_UPLIFT, and independent of the other arms'."""
    random = np.random.default_rng(0)
    customers = pd.DataFrame(
        {
            "customer_id": np.arange(CUSTOMER_COUNT).astype(str),
            "hash_key": random.integers(2**48, size=CUSTOMER_COUNT),
            "ineligible_reason": pd.Series([None] * CUSTOMER_COUNT, dtype="str"),
            "fold": -1,
            "is_supported": True,
            "control_outcome": random.uniform(0.1, 0.5, CUSTOMER_COUNT),
        }
    )
    offers = pd.concat(
        customers.assign(arm_number=arm, contact_cost=cost) for arm, cost in enumerate(arm_costs)
    )
    uplift = random.uniform(0, MAX_UPLIFT, len(offers))
    offers = offers.assign(
        **dict.fromkeys(["uplift", "raw_uplift", "benefit", "raw_benefit"], uplift)
    )
    offers["treated_outcome"] = offers.control_outcome + offers.uplift
    offers["cost"] = offers.contact_cost + offers.treated_outcome
    offers["profit"] = CONVERSION_VALUE * offers.uplift - offers.cost
    return offers


def build_evidence(arm_count):
    """Evidence that agrees with `simulate_offers`, and has no sampling error."""
    uplift, propensity = (
        Evidence.from_arms([ArmEvidence("", "", values, [0] * BUCKETS * BAND_COUNT)] * arm_count, 1)
        for values in (
            (np.arange(BAND_COUNT) + 0.5) / BAND_COUNT * MAX_UPLIFT,
            [MAX_UPLIFT / 2] * BAND_COUNT,
        )
    )
    return ModelEvidence(uplift, propensity, CUSTOMER_COUNT)


def run_targeting(offers, **settings):
    evidence = build_evidence(offers.arm_number.nunique())
    return targeting.run_targeting(offers, evidence, CONVERSION_VALUE, **settings)


@pytest.mark.parametrize("seed", range(12))
def test_allocation_is_within_one_percent_of_the_linear_programme(seed):
    random, size = np.random.default_rng(seed), 300
    cost = np.array([0.2, 1, 3]) + (seed % 2) * random.random((size, 3))
    gain = random.gamma(2, 1, (size, 1)) * np.sqrt(cost) + random.normal(size=(size, 3))
    profit = gain.round(seed % 3 * 4) - cost
    budget, max_contacts = random.uniform(60, 250), [np.inf, 90, 150][seed % 3]
    constraints = np.vstack([np.kron(np.eye(size), np.ones(3)), cost.ravel(), np.ones(3 * size)])
    upper_bounds = [*np.ones(size), budget, min(max_contacts, size)]
    optimum = -linprog(-profit.ravel(), constraints, upper_bounds).fun
    arm = allocate_arms(profit, cost, budget, max_contacts)
    assert select_by_arm(cost, arm).sum() <= budget
    assert (arm != NO_ARM).sum() <= max_contacts
    assert select_by_arm(profit, arm).sum() >= 0.99 * optimum


def test_tied_customers_fill_the_budget():
    arm = allocate_arms(np.ones((10_000, 1)), np.ones((10_000, 1)), 4_000, np.inf)
    assert (arm == 0).sum() == 4_000


@pytest.mark.parametrize("target_count", [20, 60, 200])
def test_short_list_with_several_arms_passes_sample_ratio(target_count):
    random, size, p_values = np.random.default_rng(0), 5_000, []
    target = np.where(np.arange(size) < target_count, np.arange(size) % 3, NO_ARM)
    for _ in range(1_000):
        offers = SimpleNamespace(
            arm_count=3, is_eligible=np.ones(size, bool), hash_key=random.integers(2**48, size=size)
        )
        assignment = assign_arms(offers, target, holdback=0.1, exploration=0.05)
        p = assignment.probability
        terms = (np.ones(size), p, p * (1 - p), 1 / p, 1 / p**2, p / (1 - p))
        table = ContingencyTable(*(np.bincount(assignment.arm + 1, t, 4)[None] for t in terms))
        p_values.append(compute_sample_ratio_p_value(table, None))
    assert np.mean(np.array(p_values) < 0.001) <= 0.005


def test_list_is_a_randomised_experiment_within_its_budget():
    allocations, _ = run_targeting(simulate_offers([1, 2]), budget=9_000)
    contacts = allocations[allocations.arm_number != NO_ARM]
    targets = allocations[allocations.target_number != NO_ARM]
    assert 8_900 < contacts.cost.sum() <= 9_000
    assert set(contacts.arm_number) == {0, 1}
    assert (contacts.arm_number != contacts.target_number).mean() == pytest.approx(0.05, abs=0.003)
    assert (targets.arm_number == NO_ARM).mean() == pytest.approx(0.1, abs=0.01)
    assert allocations.probability.between(0, 1, "neither").all()
    # Each arm's inverse-probability weights sum to the audience size.
    weight = 1 / allocations.probability
    standard_errors = np.sqrt((weight * (weight - 1)).groupby(allocations.arm_number).sum())
    deviations = weight.groupby(allocations.arm_number).sum() - CUSTOMER_COUNT
    assert (deviations.abs() < 3 * standard_errors).all()


def test_ineligible_customers_are_never_contacted():
    offers = simulate_offers([1])
    offers.loc[offers.hash_key % 2 == 0, "ineligible_reason"] = "opted out"
    allocations, policies = run_targeting(offers)
    assert set(allocations.dropna(subset="ineligible_reason").arm_number) == {NO_ARM}
    assert policies.contacts["everyone"] == offers.ineligible_reason.isna().sum()


def test_baselines_cost_the_same_as_the_list_and_earn_less():
    allocations, policies = run_targeting(simulate_offers([1, 2]), budget=9_000)
    costs = policies.cost[["uplift", "propensity", "random"]].tolist()
    assert costs == pytest.approx([allocations.cost.sum()] * 3, rel=0.001)
    assert policies.profit["uplift"] > policies.profit["random"] > policies.profit["nobody"] == 0
    assert policies.profit["uplift"] == pytest.approx(policies.modelled_profit["uplift"], rel=0.01)
    assert policies.contacts["curve"].tolist() == list(range(0, CUSTOMER_COUNT + 1, 900))


@pytest.mark.parametrize(
    "limits",
    [{"budget": 3_000}, {"max_contacts": 2_000}, {"budget": 150}, {"max_contacts": 150}, {}],
    ids=str,
)
def test_partitioned_allocation_matches_the_unpartitioned_one(monkeypatch, limits):
    offers, settings = simulate_offers([1]), {"holdback": 0, "exploration": 0} | limits
    expected, expected_policies = run_targeting(offers, **settings)
    monkeypatch.setattr(parts, "CUSTOMERS_PER_PART", 3_000)
    actual, actual_policies = run_targeting(offers, **settings)
    assert len(actual) == actual.customer_id.nunique() == CUSTOMER_COUNT
    expected, actual = (rows[rows.arm_number != NO_ARM] for rows in (expected, actual))
    assert actual.cost.sum() <= limits.get("budget", np.inf)
    assert len(actual) <= limits.get("max_contacts", np.inf)
    assert actual.unrandomised_profit.sum() == pytest.approx(
        expected.unrandomised_profit.sum(), rel=0.01
    )
    assert actual.customer_id.isin(expected.customer_id).mean() > 0.95
    assert actual_policies.contacts["uplift"] == len(actual)
    assert actual_policies.profit["everyone"] == pytest.approx(
        expected_policies.profit["everyone"], rel=0.005
    )


def test_empty_audience_has_a_reason_and_no_list():
    (value,) = evaluate_policies(TALLY_SCHEMA.empty_table(), build_evidence(1), CONVERSION_VALUE)
    assert value.no_list_reason.startswith("No customer is both eligible")


@pytest.mark.parametrize(
    ("settings", "expected_counts"),
    [
        ({}, [(5_000, 5_000)]),
        ({"contact_cost": {"letter": 2}, "budget": 600}, [(300, 9_700)]),
        ({"contact_cost": 0.9, "coupon_cost": 20, "budget": 601}, [(300, 9_700)]),
        ({"max_contacts": 100}, [(100, 9_900)]),
        ({"max_contacts": 0}, []),
    ],
)
def test_first_experiment_respects_the_population_and_the_limits(settings, expected_counts):
    designs = design_first_experiment(EligiblePopulation(10_000, 0.05), Settings(**settings))
    assert [(design.treated_count, design.control_count) for design in designs] == expected_counts
