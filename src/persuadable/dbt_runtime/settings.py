"""The one row of `stg_uplift__settings`, from which SQL and Python models read the settings."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from persuadable.checks.results import CheckThreshold
from persuadable.config import settings as limits
from persuadable.config.campaigns import Campaign, list_campaigns
from persuadable.config.event_names import list_event_names
from persuadable.config.parsing import load_context, parse_context
from persuadable.config.settings import Settings
from persuadable.datetimes import get_utc_now
from persuadable.errors import StateError
from persuadable.hashing import compute_fingerprint, fingerprint_library, to_json
from persuadable.operations.workspace import Deployment, Workspace
from persuadable.records import parse_record
from persuadable.warehouse.protocol import Query, Warehouse


@dataclass(frozen=True)
class EventName:
    normalised_name: str
    event_type: str


@dataclass(frozen=True)
class Acceptance:
    check_name: str
    scope: str | None
    subject: str | None
    since: date | None
    until: date
    reason: str


@dataclass(frozen=True)
class CampaignRow:
    campaign: str
    campaign_number: int
    has_list: bool
    has_audience: bool
    # Whether it trains on every complete experiment by default, and not just on the latest.
    trains_on_all: bool
    outcome: str
    outcome_sign: int
    outcome_days: int
    value: float | None
    has_economics: bool
    contact_gap_days: int


@dataclass(frozen=True)
class InputRelation:
    input_name: str
    relation: str


@dataclass(frozen=True)
class SettingsRow:
    # Every setting, for Python models.
    json: str
    deployment: Deployment
    input_relations: list[InputRelation]
    is_demo: bool
    # What the gate checks before `dbt retry` may publish.
    complete_selection: str | None
    started_at: datetime

    as_of: datetime | None
    timezone: str
    currency: str | None
    # Local hours begin this long after UTC's, as in India.
    hour_origin_us: int
    session_gap_us: int
    # Changes with every setting and line of SQL that the incremental models depend on.
    feature_fingerprint: str
    event_names: list[EventName]
    # The lower-case arm names that the settings mention.
    named_arms: list[str]
    outcome_days: int
    campaigns: list[CampaignRow]
    seed: int
    max_training_rows: int
    max_training_values: int
    max_snapshot_rows: int
    # These two value the whole programme.
    value_per_conversion: float | None
    margin: float | None
    contact_gap_days: int
    cap_contacts: int | None
    cap_days: int | None
    has_holdout: bool
    # Null if the holdout is an input.
    holdout_share: float | None
    holdout_starts_at: datetime | None
    holdout_ends_at: datetime | None
    thresholds: list[CheckThreshold]
    acceptances: list[Acceptance]


def _fingerprint_features(settings: Settings, package_directory: Path) -> str:
    patterns = ("macros/**/*.sql", "models/**/*.sql", "seeds/uplift_feature_definitions.csv")
    paths = sorted(path for pattern in patterns for path in package_directory.glob(pattern))
    events = settings.events and settings.events.model_dump(include={"features", "preset"})
    return compute_fingerprint(
        to_json([events, list_event_names(settings)]),
        settings.model_dump_json(include={"seed", "session_gap_minutes", "timezone"}),
        fingerprint_library(),
        *(path.read_text(encoding="utf-8") for path in paths),
    )


def _describe_campaign(campaign: Campaign) -> CampaignRow:
    return CampaignRow(
        campaign=campaign.name,
        campaign_number=campaign.number,
        has_list=campaign.has_list,
        has_audience=campaign.audience is not None,
        trains_on_all=bool(campaign.campaigns),
        outcome=campaign.outcome,
        outcome_sign=campaign.outcome_sign,
        outcome_days=campaign.outcome_days,
        value=campaign.value,
        has_economics=campaign.has_economics,
        contact_gap_days=campaign.contact_gap_days,
    )


def _list_named_arms(settings: Settings) -> list[str]:
    if (spec := settings.experiment) is None:
        return []
    splits = [spec.split, *(each for each in spec.split.values() if isinstance(each, dict))]
    return [name.lower() for names in (spec.control, *splits) for name in names]


def build_settings_row(context_yaml: str) -> SettingsRow:
    """`context_yaml` is the output of the macro `uplift_context`."""
    context, deployment = parse_context(context_yaml), load_context(context_yaml)["deployment"]
    settings = context.settings
    directories = {
        "project_directory": str(context.project_directory),
        "output_directory": str(context.output_directory),
    }
    campaigns, cap, holdout = list_campaigns(settings), settings.frequency_cap, settings.holdout
    return SettingsRow(
        json=settings.model_dump_json(),
        deployment=parse_record(deployment | directories, Deployment),
        input_relations=[InputRelation(*item) for item in context.input_relations.items()],
        is_demo=context.is_demo,
        complete_selection=deployment["complete_selection"],
        started_at=get_utc_now(),
        as_of=settings.as_of_utc,
        timezone=settings.timezone,
        currency=settings.currency,
        hour_origin_us=settings.to_utc(datetime(2020, 1, 1)).minute * 60_000_000,
        session_gap_us=round(settings.session_gap_minutes * 60e6),
        feature_fingerprint=_fingerprint_features(settings, Path(deployment["package_dir"])),
        event_names=[EventName(*item) for item in list_event_names(settings).items()],
        named_arms=[arm for campaign in campaigns for arm in _list_named_arms(campaign)],
        outcome_days=settings.outcome_days,
        campaigns=list(map(_describe_campaign, campaigns)),
        seed=settings.seed,
        max_training_rows=limits.MAX_TRAINING_ROWS,
        max_training_values=limits.MAX_TRAINING_VALUES,
        max_snapshot_rows=limits.MAX_SNAPSHOT_ROWS,
        value_per_conversion=settings.value_per_conversion,
        margin=settings.margin,
        contact_gap_days=settings.contact_gap_days,
        cap_contacts=cap.contacts if cap else None,
        cap_days=cap.days if cap else None,
        has_holdout=holdout is not None,
        holdout_share=holdout.share if holdout else None,
        holdout_starts_at=settings.to_utc(holdout.starts_at)
        if holdout and holdout.starts_at
        else None,
        holdout_ends_at=settings.to_utc(holdout.ends_at) if holdout and holdout.ends_at else None,
        thresholds=[CheckThreshold(n, t.warn, t.fail) for n, t in settings.thresholds.items()],
        acceptances=[
            Acceptance(a.check, a.scope, a.subject, a.since, a.until, a.reason)
            for a in settings.accept
        ],
    )


def read_settings(warehouse: Warehouse, settings: Query) -> Settings:
    return Settings.model_validate_json(warehouse.read_value(settings, "json"))


def open_workspace(warehouse: Warehouse, settings: Query, this: Any) -> Workspace:
    """`this` is the calling model's relation. Under `--defer`, `settings` is another target's."""
    row = warehouse.read_value(settings, "deployment")
    deployment = parse_record(row, Deployment)
    relations = {(model.database, model.schema, model.identifier) for model in deployment.models}
    if (str(this.database), this.schema, this.identifier) not in relations:
        raise StateError(
            f"{this.identifier} would write to the state or the output directory of target "
            f'"{deployment.target_name}", since its settings were deferred or are outdated. '
            "Nothing was written. Select every model of package:persuadable, or none."
        )
    return Workspace(warehouse, deployment)


def read_thresholds(warehouse: Warehouse, thresholds: Query) -> dict[str, CheckThreshold]:
    return {each.check_name: each for each in warehouse.read_records(thresholds, CheckThreshold)}
