"""Plans the arms, and stops the build with every mistake that its first steps have found."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from persuadable.config.campaigns import Campaign, list_campaigns
from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError, ErrorList
from persuadable.experiment.arms import (
    ArmLabel,
    PlannedArm,
    find_campaign,
    find_control,
    resolve_arms,
)
from persuadable.experiment.costs import check_costs
from persuadable.records import group_by
from persuadable.store.registry import ModelVersion
from persuadable.uplift.sample_size import MIN_CUSTOMERS
from persuadable.uplift.tables import LeaderboardEntry


def _check_campaign_costs(
    campaign: Campaign, labels: Sequence[ArmLabel], live: ModelVersion | None
) -> None:
    """Whichever experiments the model trains on, it has the large arms that they all share."""
    large_arms: list[set[str]] = []
    other_arms = set()
    for experiment_id, group in group_by(labels, lambda label: label.experiment_id).items():
        sizes: Counter[str] = Counter()
        for label in group:
            sizes[label.arm] += label.row_count
        try:
            del sizes[find_control(campaign, campaign.design, experiment_id, sorted(sizes)) or ""]
        except ConfigurationError:
            large_arms.append(set())
        large_arms.append({arm for arm, size in sizes.items() if size >= MIN_CUSTOMERS})
        other_arms |= set(sizes)
    if live:
        other_arms |= {each.arm for each in live.parse_evaluation("leaderboard", LeaderboardEntry)}
    check_costs(campaign, sorted(set.intersection(*large_arms)), other_arms)


def plan_arms(
    labels: Sequence[ArmLabel],
    settings: Settings,
    input_errors: list[str],
    get_live_version: Callable[[str], ModelVersion | None],
) -> list[PlannedArm]:
    """`get_live_version` takes a campaign's name."""
    errors, campaigns, arms = ErrorList(), list_campaigns(settings), []
    errors.add_messages(input_errors)
    with errors.collect():
        arms = resolve_arms(labels, settings)
    by_campaign = {}
    # `resolve_arms` has reported an experiment that matches two campaigns.
    with suppress(ConfigurationError):
        own_labels = (label for label in labels if not label.is_from_log)
        by_campaign = group_by(own_labels, lambda label: find_campaign(label, campaigns).name)
    for campaign in campaigns:
        has_map = dict in (type(campaign.contact_cost), type(campaign.coupon_cost))
        can_train = campaign.has_list and campaign.retrain != "never" and not campaign.pin
        if has_map and can_train and (own := by_campaign.get(campaign.name)):
            with errors.collect():
                _check_campaign_costs(campaign, own, get_live_version(campaign.name))
    errors.raise_if_any()
    return arms
