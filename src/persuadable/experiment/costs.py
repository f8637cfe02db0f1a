"""What a contact costs in each arm of an experiment, coupons included."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from persuadable.config.campaigns import Campaign
from persuadable.config.settings import Settings
from persuadable.errors import ErrorList
from persuadable.experiment.arms import normalise_label, resolve_by_arm
from persuadable.experiment.metrics import ResolvedMetric
from persuadable.text import format_names


@dataclass(frozen=True)
class RecordedCost:
    """One arm of a sent list, at the costs that were stored with the list."""

    experiment_id: str
    arm: str
    mean_cost: float | None


def check_costs(campaign: Campaign, arms: Collection[str], other_arms: Collection[str]) -> None:
    """A map of costs must price all of `arms`, and may name `other_arms` too."""
    errors, known_arms = ErrorList(), sorted({*arms, *other_arms})
    suffix = f"The treated arms are {format_names(known_arms)}."
    # A map that campaigns inherit names the arms of all of them.
    is_own_map = "coupon_cost" in campaign.campaigns.get(campaign.name, ["coupon_cost"])
    unknown = [a for a in resolve_by_arm(campaign.coupon_cost, known_arms) if a not in known_arms]
    if is_own_map and unknown:
        setting = campaign.format_setting("coupon_cost")
        errors.add_messages([f"{setting} names {format_names(unknown)}, which is no arm. {suffix}"])
    costs = resolve_by_arm(campaign.contact_cost, arms)
    if campaign.contact_cost is not None and (unpriced := [a for a in arms if costs[a] is None]):
        setting = campaign.format_setting("contact_cost")
        errors.add_messages([f"{setting} gives no cost for {format_names(unpriced)}. {suffix}"])
    errors.raise_if_any()


def compute_mean_costs(
    aggregates: pd.DataFrame,
    metrics: Sequence[ResolvedMetric],
    recorded_costs: Sequence[RecordedCost],
    settings: Settings,
) -> dict[tuple[str, str], float | None]:
    """By experiment and normalised arm. `aggregates` has `y` and `d` by those and `metric`."""
    outcomes = [m.metric for m in metrics if m.numerator == settings.outcome and not m.denominator]
    rows = aggregates[aggregates.metric.isin(outcomes[:1])]
    totals = rows.groupby(["experiment_id", "arm"])[["y", "d"]].sum()
    arms = set(rows.arm)
    contact_costs = resolve_by_arm(settings.contact_cost, arms)
    coupon_costs = resolve_by_arm(settings.coupon_cost, arms)
    costs: dict[tuple[str, str], float | None] = {}
    for (experiment_id, arm), mean in (totals.y / totals.d).items():
        if (contact_cost := contact_costs[arm]) is not None:
            coupon_cost = (coupon_costs[arm] or 0) * settings.count_redemptions(mean)
            costs[experiment_id, normalise_label(arm)] = contact_cost + coupon_cost
    return costs | {(c.experiment_id, normalise_label(c.arm)): c.mean_cost for c in recorded_costs}
