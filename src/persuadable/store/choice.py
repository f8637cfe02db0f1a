"""Selects the model version that a build scores with. The rules are the same for both kinds."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime

from persuadable.config.settings import Settings
from persuadable.errors import ConfigurationError, InsufficientDataError
from persuadable.store.registry import ModelRegistry, ModelVersion
from persuadable.text import format_names, format_suggestion


@dataclass(frozen=True)
class SelectedModel:
    """The scalar columns of a trainer's row. Those of `ModelVersion` are null without a model."""

    format_version: int | None = None
    dataset: str | None = None
    created_at: datetime | None = None
    kind: str | None = None
    version_number: int | None = None
    as_of: datetime | None = None
    model_version: str | None = None
    data_fingerprint: str | None = None
    data: str | None = None
    recipe: str | None = None
    libraries: str | None = None
    evaluation: str | None = None
    bins: str | None = None
    served_fit: str | None = None
    evaluation_fit: str | None = None
    # Set also without a model.
    campaign: str | None = None
    # Why no model could be trained.
    reason: str | None = None
    # The live version that this one would replace, and must not be worse than.
    baseline_version: str | None = None
    # Whether the version was trained in this build, and is not stored yet.
    is_new: bool = False

    @property
    def version(self) -> ModelVersion | None:
        if self.model_version is None:
            return None
        return ModelVersion(*(getattr(self, field.name) for field in fields(ModelVersion)))


def load_pinned_version(registry: ModelRegistry, pins: list[str]) -> ModelVersion | None:
    campaigns = {summary.model_version: summary.campaign for summary in registry.summaries}
    for name in pins:
        if name not in campaigns:
            raise ConfigurationError(
                f'uplift_pin: the data set "{registry.dataset}" has no version "{name}".'
                f"{format_suggestion(name, campaigns)} It has {format_names(campaigns)}."
            )
    matches = [name for name in pins if campaigns[name] == registry.campaign]
    if len(matches) > 1:
        raise ConfigurationError(
            f"uplift_pin names two models of one kind and campaign, {format_names(matches)}. "
            "Keep one."
        )
    return registry.load_version(matches[0]) if matches else None


def select_model(
    registry: ModelRegistry,
    settings: Settings,
    as_of: datetime | None,
    check_compatibility: Callable[[ModelVersion], str | None],
    train: Callable[[], ModelVersion],
) -> SelectedModel:
    """Prefers a pinned version, then the result of `train`, and then the live version.

    `check_compatibility` returns the reason why a version cannot score this build, or None.
    `train` returns a stored or new version for the current data, or raises
    `InsufficientDataError`.
    """

    def check_version(version: ModelVersion) -> str | None:
        if as_of and version.as_of and version.as_of > as_of:
            return f"it learned from data up to {version.as_of}, after the as-of time"
        return check_compatibility(version)

    is_frozen = settings.retrain == "never"
    required = load_pinned_version(registry, settings.pin)
    if required is None and is_frozen:
        required = registry.live_version
    if required:
        if reason := check_version(required):
            raise ConfigurationError(
                f"{required.model_version} cannot score: {reason}. Restore those settings, or "
                "allow a new model by removing uplift_pin and uplift_retrain."
            )
        return SelectedModel(**vars(required))
    if is_frozen:
        return SelectedModel(
            campaign=registry.campaign, reason="None is published, and uplift_retrain is never."
        )

    live = registry.live_version
    fallback = live if live and not check_version(live) else None
    try:
        version = train()
    except InsufficientDataError as error:
        return SelectedModel(
            **(vars(fallback) if fallback else {"campaign": registry.campaign}), reason=str(error)
        )
    baseline = fallback.model_version if fallback else None
    return SelectedModel(
        **vars(version),
        baseline_version=None if baseline == version.model_version else baseline,
        is_new=all(each.model_version != version.model_version for each in registry.summaries),
    )
