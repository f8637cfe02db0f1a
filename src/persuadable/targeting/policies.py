"""Off-policy evaluation: the held-out profit of the list, of baselines, and of each list size."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from persuadable.ml.cross_fitting import NO_FOLD
from persuadable.records import from_table, get_schema, to_table
from persuadable.stats.estimates import Z_95
from persuadable.targeting.incumbents import fill_top_bands
from persuadable.targeting.offers import Offers
from persuadable.targeting.profitability import assess_profitability
from persuadable.uplift.evidence import BAND_COUNT, Evidence, ModelEvidence, sum_by_band

CURVE_STEP_COUNT = 20


@dataclass(frozen=True)
class PolicyTally:
    """A policy's contacts in one part of the audience. Tallies are additive across parts."""

    policy: str
    # The arm for "everyone", the step for "curve", and otherwise 0.
    variant: int
    part: int
    contact_count: float
    # Flattened (arm, score band) arrays. `counts` omits the contacts that are not supported, and
    # weights the others by their customer's value over the mean value.
    counts: list[float]
    costs: list[float]
    harm_costs: list[float]
    modelled_profit: float


@dataclass(frozen=True)
class PolicyValue:
    """A row of `uplift_profit_curve` if `policy` is "curve", and otherwise of `uplift_policies`."""

    policy: str
    contacts: int
    cost: float
    profit: float
    ci_low: float
    ci_high: float
    modelled_profit: float
    # The lower of `modelled_profit` and what the held-out outcomes support.
    promised_profit: float
    # Profit is net of it, but it is not spent.
    harm_cost: float = 0
    # Set, and the figures are 0, if the evidence does not show that the list pays.
    no_list_reason: str | None = None


TALLY_SCHEMA = get_schema(PolicyTally)


def build_chosen_offers_query(offers_sql: str, allocations_sql: str) -> str:
    """Adds the column `is_chosen`: whether the list gives this customer this arm."""
    return (
        "select offers.*, allocations.customer_id is not null as is_chosen "
        f"from ({offers_sql}) as offers "
        f"left join ({allocations_sql}) as allocations "
        "on offers.customer_id = allocations.customer_id "
        "and offers.arm_number = allocations.arm_number and allocations.arm_number >= 0"
    )


def _generate_everyone(offers: Offers) -> Iterator[tuple[str, int, np.ndarray]]:
    for arm in range(offers.arm_count):
        yield "everyone", arm, offers.is_targetable * (np.arange(offers.arm_count) == arm)


def _generate_policies(
    offers: Offers, chosen: np.ndarray, propensity: np.ndarray
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Yields each policy, its variant, and its contact probabilities by customer and arm.

    "propensity" and "random" have the same mix of arms and the same cost as `chosen`, or the same
    size if `chosen` costs nothing.
    """
    is_targetable = offers.is_targetable
    contact_count, total_cost = chosen.sum(), (chosen * offers.cost).sum()
    arm_shares = chosen.sum(axis=0) / max(contact_count, 1)
    yield "uplift", 0, chosen

    order = np.argsort(-propensity, kind="stable")
    order = order[is_targetable.any(axis=1)[order]]
    cumulative_cost = np.cumsum(offers.cost[order] @ arm_shares)
    affordable_count = np.searchsorted(cumulative_cost, total_cost * (1 + 1e-9), "right")
    by_propensity = np.zeros(chosen.shape)
    by_propensity[order[: int(affordable_count if total_cost else contact_count)]] = arm_shares
    yield "propensity", 0, by_propensity

    full_cost = (is_targetable * arm_shares * offers.cost).sum()
    share = total_cost / full_cost if full_cost else contact_count / max(len(order), 1)
    yield "random", 0, is_targetable * arm_shares * min(share, 1)

    yield from _generate_everyone(offers)
    yield "nobody", 0, np.zeros(chosen.shape)


def _create_tallier(
    evidence: ModelEvidence, mean_value: float, rows: pa.Table, offers: Offers
) -> Callable[..., PolicyTally]:
    part, weight = rows["part"][0].as_py(), offers.is_supported * offers.value / mean_value
    fold = rows["fold"].fill_null(NO_FOLD).to_numpy()[offers.row_index[:, 0]]
    propensity = rows["control_outcome"].to_numpy()[offers.row_index]
    uplift_band = evidence.uplift.assign_bands(offers.raw_uplift, fold, offers.hash_key)
    propensity_band = evidence.propensity.assign_bands(propensity, fold, offers.hash_key)

    def build_tally(
        policy: str, variant: int, contacted: np.ndarray, subset: np.ndarray | slice = slice(None)
    ) -> PolicyTally:
        band = (propensity_band if policy == "propensity" else uplift_band)[subset]
        return PolicyTally(
            policy=policy,
            variant=variant,
            part=part,
            contact_count=float(contacted.sum()),
            counts=sum_by_band(band, contacted * weight[subset]).ravel().tolist(),
            costs=sum_by_band(band, contacted * offers.cost[subset]).ravel().tolist(),
            harm_costs=sum_by_band(band, contacted * offers.harm_cost[subset]).ravel().tolist(),
            modelled_profit=(contacted * offers.profit[subset]).sum(),
        )

    return build_tally


def tally_everyone(evidence: ModelEvidence, mean_value: float, rows: pa.Table) -> pa.Table:
    """Maps one part of the offers to the rows of TALLY_SCHEMA that need no list."""
    build_tally = _create_tallier(evidence, mean_value, rows, offers := Offers.from_table(rows))
    return to_table([build_tally(*policy) for policy in _generate_everyone(offers)], PolicyTally)


def tally_part(evidence: ModelEvidence, mean_value: float, rows: pa.Table) -> pa.Table:
    """Maps one part of `build_chosen_offers_query` to rows of TALLY_SCHEMA."""
    build_tally = _create_tallier(evidence, mean_value, rows, offers := Offers.from_table(rows))
    chosen = rows["is_chosen"].to_numpy()[offers.row_index].astype(float)
    propensity = rows["control_outcome"].to_numpy()[offers.row_index[:, 0]]
    policies = _generate_policies(offers, chosen, propensity)
    tallies = [build_tally(*policy) for policy in policies]
    # Step 0 of the curve is empty. Each later step holds only the customers that it adds.
    profit = np.where(offers.is_targetable, offers.profit, -np.inf)
    order = np.argsort(-profit.max(axis=1), kind="stable")[: offers.is_targetable.any(axis=1).sum()]
    for step, subset in enumerate([order[:0], *np.array_split(order, CURVE_STEP_COUNT)]):
        is_best_arm = profit[subset].argmax(axis=1)[:, None] == np.arange(offers.arm_count)
        tallies.append(build_tally("curve", step, is_best_arm, subset))
    return to_table(tallies, PolicyTally)


def _sum_bands(tallies: list[PolicyTally]) -> np.ndarray:
    """The counts, the costs and the costs of harms, each by arm and band."""
    sums = np.sum([(tally.counts, tally.costs, tally.harm_costs) for tally in tallies], axis=0)
    return sums.reshape(3, -1, BAND_COUNT)


def _read_tallies(tally_table: pa.Table) -> list[PolicyTally]:
    """A fixed order of summation makes the result deterministic."""
    return sorted(from_table(tally_table, PolicyTally), key=lambda tally: tally.part)


def explain_unproven_list(
    tally_table: pa.Table, evidence: ModelEvidence, outcome_value: float
) -> str | None:
    """Why the evidence does not show that any contact pays, or None if it does."""
    result = None
    if everyone := [tally for tally in _read_tallies(tally_table) if tally.policy == "everyone"]:
        counts, costs, harm_costs = _sum_bands(everyone)
        result = assess_profitability(evidence.uplift, counts, costs + harm_costs, outcome_value)
    if result is None:
        return (
            "No customer is both eligible and like those in the experiment. uplift_decisions has "
            "each one's reason."
        )
    return None if result.is_proven else result.describe_next_test(evidence.customer_count)


def _explain_losing_list(chosen: PolicyValue) -> str | None:
    if chosen.contacts and chosen.promised_profit <= 0:
        return (
            f"Some contacts pay, but the {chosen.contacts:,} that were chosen would not, with "
            "exploration counted. Lower uplift_exploration, or test more customers."
        )
    return None


def _estimate_value(
    policy: str,
    ranking: Evidence,
    counts: np.ndarray,
    cost: float,
    harm_cost: float,
    outcome_value: float,
) -> PolicyValue:
    """No model values these contacts, so only the held-out outcomes limit the promise."""
    increment, standard_error = ranking.estimate_increment(counts)
    profit, margin = (
        outcome_value * increment - cost - harm_cost,
        Z_95 * outcome_value * standard_error,
    )
    monotone_profit = outcome_value * ranking.estimate_monotone_increment(counts) - cost - harm_cost
    return PolicyValue(
        policy=policy,
        contacts=round(counts.sum()),
        cost=cost,
        profit=profit,
        ci_low=profit - margin,
        ci_high=profit + margin,
        modelled_profit=profit,
        promised_profit=min(monotone_profit, profit + margin),
        harm_cost=harm_cost,
    )


def evaluate_policies(
    tally_table: pa.Table,
    evidence: ModelEvidence,
    outcome_value: float,
    incumbent_costs: Mapping[str, np.ndarray] | None = None,
) -> list[PolicyValue]:
    """Values the output of `tally_part`, and the scores in the result of `compute_band_costs`.

    `outcome_value` is the value of one unit of benefit.
    """
    if not (tallies := _read_tallies(tally_table)):
        reason = explain_unproven_list(tally_table, evidence, outcome_value)
        return [PolicyValue("uplift", 0, 0, 0, 0, 0, 0, 0, no_list_reason=reason)]

    def select_tallies(policy: str, variants: Container[int] = (0,)) -> list[PolicyTally]:
        return [t for t in tallies if t.policy == policy and t.variant in variants]

    def evaluate_policy(policy: str, variants: Container[int] = (0,)) -> PolicyValue:
        selected = select_tallies(policy, variants)
        ranking = evidence.propensity if policy == "propensity" else evidence.uplift
        counts, costs, harm_costs = _sum_bands(selected)
        value = _estimate_value(
            policy, ranking, counts, costs.sum(), harm_costs.sum(), outcome_value
        )
        modelled_profit = sum(tally.modelled_profit for tally in selected)
        return replace(
            value,
            contacts=round(sum(tally.contact_count for tally in selected)),
            modelled_profit=modelled_profit,
            promised_profit=min(modelled_profit, value.promised_profit),
        )

    nobody = evaluate_policy("nobody")
    lists = [evaluate_policy(policy) for policy in ("uplift", "propensity", "random")]
    everyone = [evaluate_policy("everyone", [arm]) for arm in range(len(evidence.uplift.uplift))]
    arm_counts = _sum_bands(select_tallies("uplift"))[0].sum(axis=1)
    audience_size = max(value.contacts for value in everyone)
    for name, unit_costs in (incumbent_costs or {}).items():
        counts = fill_top_bands(unit_costs, arm_counts, lists[0].cost, audience_size)
        ranking, cost = evidence.incumbents[name], (counts * unit_costs).sum()
        harm_cost = lists[0].harm_cost * counts.sum() / max(lists[0].contacts, 1)
        value = _estimate_value(name, ranking, counts, cost, harm_cost, outcome_value)
        lists.append(replace(value, promised_profit=min(value.profit, value.promised_profit)))
    reason = explain_unproven_list(tally_table, evidence, outcome_value)
    if reason := reason or _explain_losing_list(lists[0]):
        lists = [replace(nobody, policy=each.policy, no_list_reason=reason) for each in lists]
    return [
        *lists,
        max(everyone, key=lambda value: value.modelled_profit),
        nobody,
        *(evaluate_policy("curve", range(step + 1)) for step in range(CURVE_STEP_COUNT + 1)),
    ]
