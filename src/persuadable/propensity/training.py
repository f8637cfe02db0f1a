"""Selects the propensity model of a build, and trains a new version if no stored one matches."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.settings import Settings
from persuadable.errors import InsufficientDataError
from persuadable.hashing import compute_fingerprint, to_json
from persuadable.logs import log_info
from persuadable.ml.encoding import Encoding
from persuadable.ml.reference import ScoreCutoff, build_bins_json
from persuadable.propensity.evaluation import (
    PropensityQuality,
    ReliabilityDecile,
    compute_reliability,
    evaluate_predictions,
)
from persuadable.propensity.model import PropensityModel, fit_propensity_model
from persuadable.stats.features import FeatureSpec
from persuadable.store.choice import SelectedModel, select_model
from persuadable.store.registry import ModelRegistry, ModelVersion, serialize_evaluation
from persuadable.threads import limit_blas_threads

MAX_MODEL_AGE = timedelta(days=90)
# By the `role` of a snapshot, the minimum count of each class.
MIN_CLASS_COUNTS = {"train": 50, "calibrate": 10, "test": 10}
RECIPE_SETTINGS = {"outcome_days", "session_gap_minutes", "timezone", "seed"}


@dataclass(frozen=True)
class PropensityRun:
    """The properties of the event log that training depends on."""

    as_of: datetime | None
    no_propensity_reason: str | None
    # The longest feature window that the model uses, in days.
    propensity_window: int


@dataclass(frozen=True)
class SelectedPropensityModel(SelectedModel):
    """The trainer's row. SQL unnests the lists, which are empty without a model."""

    quality: list[PropensityQuality] = field(default_factory=list)
    reliability: list[ReliabilityDecile] = field(default_factory=list)


def select_split(rows: pa.Table, role: str) -> pa.Table:
    """The snapshots that have `role`, in an order that does not depend on that of `rows`."""
    sort_keys = [(key, "ascending") for key in ("hash_key", "customer_id", "as_of")]
    return rows.filter(pc.field("role") == role).sort_by(sort_keys)


def _build_recipe(settings: Settings) -> str:
    """The settings that define the features and the label, which exclude the log's location."""
    events = {}
    if settings.events:
        location = {"file", "ref", "source"}
        events = settings.events.model_dump(exclude=location, exclude_defaults=True)
    return to_json(settings.model_dump(include=RECIPE_SETTINGS) | {"events": events})


def _check_compatibility(
    version: ModelVersion, settings: Settings, catalog: Sequence[FeatureSpec]
) -> str | None:
    days = json.loads(version.recipe)["outcome_days"]
    if days != settings.outcome_days:
        return f"it predicts {days} days ahead, but uplift_outcome_days is {settings.outcome_days}"
    model = PropensityModel.model_validate_json(version.served_fit)
    return model.encoding.check_compatibility(catalog)


def _is_recent(version: ModelVersion, as_of: datetime | None) -> bool:
    return bool(as_of and version.as_of and timedelta() <= as_of - version.as_of < MAX_MODEL_AGE)


def _split_rows(rows: pa.Table) -> dict[str, pa.Table]:
    splits = {role: select_split(rows, role) for role in MIN_CLASS_COUNTS}
    for role, split in splits.items():
        buyer_count, min_count = int(split["bought"].to_numpy().sum()), MIN_CLASS_COUNTS[role]
        if min(buyer_count, len(split) - buyer_count) < min_count:
            raise InsufficientDataError(
                f"The weeks used to {role} hold {buyer_count:,} purchases among {len(split):,} "
                f"customer-weeks. They need {min_count} with a purchase, and as many without."
            )
    return splits


def _find_or_train_version(
    registry: ModelRegistry,
    settings: Settings,
    run: PropensityRun,
    catalog: Sequence[FeatureSpec],
    read_rows: Callable[[], pa.Table],
) -> ModelVersion:
    if run.no_propensity_reason:
        raise InsufficientDataError(run.no_propensity_reason)
    can_reuse, recipe = settings.retrain == "auto", _build_recipe(settings)
    live = registry.live_version
    if can_reuse and live and live.recipe == recipe and _is_recent(live, run.as_of):
        return live

    rows = read_rows()
    splits = _split_rows(rows)
    modelled = [spec for spec in catalog if spec.is_for_propensity]
    encoding = Encoding.from_table(rows, modelled)
    data_fingerprint = compute_fingerprint(
        *map(encoding.transform, splits.values()),
        *(split["bought"].to_numpy() for split in splits.values()),
        str(run.as_of),
    )
    if can_reuse and (stored := registry.find_version(recipe, data_fingerprint)):
        return stored

    train, calibration, test = splits.values()
    log_info(f"Fitting the propensity model on {len(train):,} customer-weeks")
    with limit_blas_threads():
        model = fit_propensity_model(train, calibration, encoding)
        predicted = model.calibrator.transform(model.predict_raw_score(test))
        quality = evaluate_predictions(predicted, train, calibration, test, run.propensity_window)
    weeks = {role: sorted(split["as_of"].unique().to_pylist()) for role, split in splits.items()}
    return registry.create_version(
        as_of=run.as_of,
        recipe=recipe,
        data_fingerprint=data_fingerprint,
        data=to_json(weeks | {"features": encoding.feature_names}),
        evaluation=serialize_evaluation(
            {
                "quality": [quality],
                "reliability": compute_reliability(predicted, test["bought"].to_numpy()),
                "cutoffs": [ScoreCutoff("propensity", model.reference_share)],
            }
        ),
        bins=build_bins_json(modelled, catalog, train),
        served_fit=model.model_dump_json(),
    )


def select_propensity_model(
    registry: ModelRegistry,
    settings: Settings,
    run: PropensityRun,
    catalog: Sequence[FeatureSpec],
    read_rows: Callable[[], pa.Table],
) -> SelectedPropensityModel:
    """`read_rows` returns the labelled snapshots, and is not called if the live model is reused."""
    selected = select_model(
        registry,
        settings,
        run.as_of,
        lambda version: _check_compatibility(version, settings, catalog),
        lambda: _find_or_train_version(registry, settings, run, catalog, read_rows),
    )
    if (version := selected.version) is None:
        return SelectedPropensityModel(**vars(selected))
    return SelectedPropensityModel(
        **vars(selected),
        quality=version.parse_evaluation("quality", PropensityQuality),
        reliability=version.parse_evaluation("reliability", ReliabilityDecile),
    )
