"""The description of a feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class FeatureSpec:
    """A row of the feature catalog."""

    # The name that users see.
    feature: str
    column_name: str
    # "number" or "label".
    kind: str
    # The input that supplies it: "experiment", "customers" or "events".
    source: str
    # Set only for features of the event log.
    window_days: int | None = None
    is_for_uplift: bool = True
    is_for_propensity: bool = False
    # Those whose uplift model may use it.
    campaigns: list[str] | None = None


def restrict_catalog(catalog: Sequence[FeatureSpec], campaign: str) -> list[FeatureSpec]:
    """Sets `is_for_uplift` for one campaign."""
    return [replace(spec, is_for_uplift=campaign in (spec.campaigns or ())) for spec in catalog]
