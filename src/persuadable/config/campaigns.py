"""Each campaign's settings: the top-level ones, with those that it sets itself."""

import fnmatch
import re
from typing import Any

from pydantic import Field

from persuadable.config.fields import Names, reject_unknown_names
from persuadable.config.settings import Settings

MAX_CAMPAIGNS = 50
DEFAULT_CAMPAIGN = "default"
# The pseudo-campaign of the experiments that match no campaign.
UNASSIGNED = "unassigned"
# The campaign of the rows that the global holdout gives.
ALL_CAMPAIGNS = "all_campaigns"
# The scopes of a check or a release that are not campaigns.
GLOBAL_SCOPE, PROPENSITY_SCOPE = "all", "propensity"
RESERVED_NAMES = (UNASSIGNED, ALL_CAMPAIGNS, GLOBAL_SCOPE, PROPENSITY_SCOPE)

OWN_KEYS = ("experiments", "audience", "list")
EXPERIMENT_KEYS = (
    *("control", "split", "features", "exclude", "metrics", "scores", "primary_metric"),
    *("covariate", "planned_size", "ends_at", "train_on"),
)
TOP_LEVEL_KEYS = (
    *("outcome", "outcome_days", "learner", "compare", "estimator", "retrain", "pin", "power"),
    *("value_per_conversion", "margin", "contact_cost", "coupon_cost", "budget", "max_contacts"),
    *("contact_gap_days", "holdback", "exploration"),
)


class Campaign(Settings):
    name: str = DEFAULT_CAMPAIGN
    # Its index among the campaigns, which are in order of name.
    number: int = 0
    experiments: Names = Field(["*"], min_length=1)
    audience: str | None = None
    has_list: bool = Field(True, validation_alias="list")

    def has_experiment(self, experiment_id: str) -> bool:
        return any(
            experiment_id == pattern or fnmatch.fnmatchcase(experiment_id.lower(), pattern.lower())
            for pattern in self.experiments
        )

    def format_setting(self, key: str) -> str:
        """Where a user sets `key` for this campaign."""
        if self.name in self.campaigns:
            return f"uplift_campaigns.{self.name}.{key}"
        return f"uplift_experiment.{key}" if key in EXPERIMENT_KEYS else f"uplift_{key}"


def merge_campaign_values(settings: Settings, name: str) -> dict[str, Any]:
    """The input of `Campaign`. Raises `ValueError` for a bad name or key."""
    own = settings.campaigns[name]
    if name in RESERVED_NAMES or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        raise ValueError(
            "a campaign's name is also a file's, so use up to 60 lower-case letters, digits, _ "
            f"and -. The names {', '.join(RESERVED_NAMES)} are reserved."
        )
    reject_unknown_names(own, OWN_KEYS + EXPERIMENT_KEYS + TOP_LEVEL_KEYS, "key of a campaign")
    values = settings.model_dump() | {"name": name, "experiments": name}
    values["number"] = sorted(settings.campaigns).index(name)
    if overrides := {key: value for key, value in own.items() if key in EXPERIMENT_KEYS}:
        values["experiment"] = settings.design.model_dump() | overrides
    return values | {key: value for key, value in own.items() if key not in EXPERIMENT_KEYS}


def list_campaigns(settings: Settings) -> list[Campaign]:
    """The one campaign `default`, or else those of `uplift_campaigns` and then `UNASSIGNED`."""
    if not settings.campaigns:
        return [Campaign.model_validate(settings.model_dump())]
    values = [merge_campaign_values(settings, name) for name in sorted(settings.campaigns)]
    values.append(
        settings.model_dump() | {"name": UNASSIGNED, "number": len(values), "list": False}
    )
    return list(map(Campaign.model_validate, values))
