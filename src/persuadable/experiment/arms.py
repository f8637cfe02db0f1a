"""Matches `control`, `split` and the other arm names in the settings to the arms in the data."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from persuadable.config.campaigns import Campaign, list_campaigns
from persuadable.config.settings import ExperimentInput, Settings
from persuadable.errors import ConfigurationError, ErrorList
from persuadable.records import group_by
from persuadable.text import format_names, format_suggestion

MAX_ARMS = 50
MAX_EXPERIMENTS = 2_000
MAX_LABELS = 20_000
MAX_ERRORS = 5
DEFAULT_CONTROL_NAMES = ("control", "holdout", "ctrl", "untreated", "false")
BOOLEAN_SYNONYMS = ({"false", "no", "n", "off", "0"}, {"true", "yes", "y", "on", "1"})


@dataclass(frozen=True)
class ArmLabel:
    """An arm that occurs in the data."""

    experiment_id: str
    arm: str
    # Whether the experiment is a sent list from the contact log.
    is_from_log: bool
    # The campaign of a sent list, also if the user gave it back as an experiment.
    sent_campaign: str | None = None
    row_count: int = 0


@dataclass(frozen=True)
class PlannedArm:
    experiment_id: str
    arm: str
    is_control: bool
    planned_share: float
    is_named_for_training: bool
    campaign: str
    is_sent_list: bool
    planned_size: int | None
    ends_at: datetime | None
    # Null for a control arm, and where the settings give no cost.
    contact_cost: float | None
    coupon_cost: float


def normalise_label(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label.lower()).split())


def _parse_number(label: str) -> float | str:
    try:
        return float(label)
    except ValueError:
        return label


def _find_label(name: str, labels: Collection[str]) -> str | None:
    """The one label that `name` matches, allowing for YAML reading `No` as false and `01` as 1."""
    key = normalise_label(name)
    synonyms = next((words for words in BOOLEAN_SYNONYMS if key in words), set())
    matches = [label for label in labels if normalise_label(label) == key] or [
        label
        for label in labels
        if normalise_label(label) in synonyms or _parse_number(label) == _parse_number(key)
    ]
    return matches[0] if len(matches) == 1 else None


def _match_keys(values: dict[str, float], labels: Collection[str]) -> dict[str, float]:
    return {_find_label(name, labels) or name: value for name, value in values.items()}


def resolve_by_arm(
    amounts: float | dict[str, float] | None, arms: Collection[str]
) -> dict[str, float | None]:
    """Each arm's value of a setting that is either one number or a map by arm."""
    if not isinstance(amounts, dict):
        return dict.fromkeys(arms, amounts)
    return dict.fromkeys(arms) | _match_keys(amounts, arms)


def find_control(
    campaign: Campaign, spec: ExperimentInput, experiment_id: str, arms: list[str]
) -> str | None:
    for name in spec.control or DEFAULT_CONTROL_NAMES:
        if label := _find_label(name, arms):
            return label
    if len(arms) == 1:
        return None
    cause = f"{format_names(spec.control)} matches no arm" if spec.control else "is not set"
    raise ConfigurationError(
        f'{campaign.format_setting("control")} {cause}. The arms of "{experiment_id}" are '
        f"{format_names(arms)}. Set it to the arm that was not contacted."
    )


def _resolve_split(
    campaign: Campaign,
    spec: ExperimentInput,
    experiment_id: str,
    arms: list[str],
    is_only_experiment: bool,
) -> dict[str, float]:
    own_split = spec.split.get(experiment_id)
    shared_split = {arm: value for arm, value in spec.split.items() if not isinstance(value, dict)}
    weights = _match_keys(own_split if isinstance(own_split, dict) else shared_split, arms)
    if not weights:
        return dict.fromkeys(arms, 1.0)
    if missing_arms := [arm for arm in arms if arm not in weights]:
        raise ConfigurationError(
            f"{campaign.format_setting('split')} gives no weight to "
            f"{format_names(missing_arms)}. It names "
            f'{format_names(weights)}, and the arms of "{experiment_id}" are {format_names(arms)}.'
        )
    # A planned arm without customers is kept, so that sample_ratio reports it.
    return weights if is_only_experiment or own_split else {arm: weights[arm] for arm in arms}


def _validate_counts(arms_by_experiment: dict[str, list[str]]) -> None:
    if len(arms_by_experiment) > MAX_EXPERIMENTS:
        raise ConfigurationError(
            f"uplift_experiment has over {MAX_EXPERIMENTS:,} experiments, which is the limit. "
            "Check columns.experiment_id, or choose some with `where`."
        )
    for experiment_id, arms in arms_by_experiment.items():
        if len(arms) > MAX_ARMS:
            raise ConfigurationError(
                f'uplift_experiment: "{experiment_id}" has over {MAX_ARMS} arms, which is the '
                f"limit, such as {format_names(arms[:5])}. Check columns.arm."
            )


def _check_experiment_names(campaign: Campaign, experiment_ids: Collection[str]) -> Iterator[str]:
    spec = campaign.design
    names_by_setting = {
        "train_on": spec.train_on,
        "split": [name for name, value in spec.split.items() if isinstance(value, dict)],
        "planned_size": list(spec.planned_size) if isinstance(spec.planned_size, dict) else [],
        "ends_at": list(spec.ends_at) if isinstance(spec.ends_at, dict) else [],
    }
    for setting, names in names_by_setting.items():
        for name in names:
            if experiment_ids and name not in experiment_ids:
                yield (
                    f'{campaign.format_setting(setting)}: there is no experiment "{name}".'
                    f"{format_suggestion(name, experiment_ids)} "
                    f"The experiments are {format_names(experiment_ids)}."
                )


def find_campaign(label: ArmLabel, campaigns: Sequence[Campaign]) -> Campaign:
    """The last of `campaigns` takes any experiment that the others do not."""
    *named, fallback = campaigns
    matches = [each for each in campaigns if each.name == label.sent_campaign] or [
        each for each in named if each.has_experiment(label.experiment_id)
    ]
    if len(matches) > 1:
        raise ConfigurationError(
            f'uplift_campaigns: the experiment "{label.experiment_id}" matches the campaigns '
            f"{format_names([each.name for each in matches])}. Narrow their `experiments`, so "
            "that it matches one."
        )
    return matches[0] if matches else fallback


def _plan_experiment(
    campaign: Campaign, labels: Sequence[ArmLabel], is_only_experiment: bool
) -> list[PlannedArm]:
    experiment_id, arms = labels[0].experiment_id, sorted({label.arm for label in labels})
    spec = campaign.design
    # The user's `control` and `split` do not apply to the lists in the contact log.
    own_spec = ExperimentInput(ref="log") if labels[0].is_from_log else spec
    errors = ErrorList()
    with errors.collect():
        control = find_control(campaign, own_spec, experiment_id, arms)
    with errors.collect():
        weights = _resolve_split(campaign, own_spec, experiment_id, arms, is_only_experiment)
    errors.raise_if_any()
    planned_size, ends_at = spec.planned_size, spec.ends_at
    planned_size = (
        planned_size.get(experiment_id) if isinstance(planned_size, dict) else planned_size
    )
    ends_at = ends_at.get(experiment_id) if isinstance(ends_at, dict) else ends_at
    is_sent_list = labels[0].sent_campaign is not None
    contact_costs = resolve_by_arm(campaign.contact_cost, weights)
    coupon_costs = resolve_by_arm(campaign.coupon_cost, weights)
    return [
        PlannedArm(
            experiment_id=experiment_id,
            arm=arm,
            is_control=arm == control,
            planned_share=weight / sum(weights.values()),
            is_named_for_training=experiment_id in spec.train_on,
            campaign=campaign.name,
            is_sent_list=is_sent_list,
            planned_size=None if is_sent_list else planned_size,
            ends_at=campaign.to_utc(ends_at) if ends_at and not is_sent_list else None,
            contact_cost=None if arm == control else contact_costs[arm],
            coupon_cost=0 if arm == control else coupon_costs[arm] or 0,
        )
        for arm, weight in weights.items()
    ]


def resolve_arms(labels: Sequence[ArmLabel], settings: Settings) -> list[PlannedArm]:
    """More than MAX_LABELS `labels` is an error, so the caller need read only one more."""
    experiments = group_by(labels, lambda label: label.experiment_id)
    _validate_counts({name: sorted({each.arm for each in g}) for name, g in experiments.items()})
    if len(labels) > MAX_LABELS:
        raise ConfigurationError(
            f"uplift_experiment has over {MAX_LABELS:,} arms in all. Narrow it by `where`."
        )
    is_only_experiment = sum(not group[0].is_from_log for group in experiments.values()) == 1
    campaigns, errors, arms = list_campaigns(settings), ErrorList(), []
    errors.add_messages(m for each in campaigns for m in _check_experiment_names(each, experiments))
    for group in experiments.values():
        # One wrong setting fails every experiment in the same way.
        if len(errors.errors) < MAX_ERRORS:
            with errors.collect():
                campaign = find_campaign(group[0], campaigns)
                arms += _plan_experiment(campaign, group, is_only_experiment)
    errors.raise_if_any()
    return arms
