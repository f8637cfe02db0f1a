"""Selects the uplift model of a build, and trains a new version if no stored one matches."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime

import pyarrow as pa

from persuadable.config.campaigns import Campaign
from persuadable.errors import ConfigurationError, InsufficientDataError
from persuadable.hashing import compute_fingerprint, to_json
from persuadable.logs import log_info
from persuadable.ml.dataset import ExperimentDataset
from persuadable.ml.encoding import Encoding
from persuadable.ml.reference import build_bins_json
from persuadable.ml.sklearn_adapter import EstimatorError, create_estimator
from persuadable.stats.features import FeatureSpec
from persuadable.stats.ordering import sort_assignments
from persuadable.store.choice import SelectedModel, select_model
from persuadable.store.registry import ModelRegistry, ModelVersion
from persuadable.uplift.harms import KEY_COLUMNS, estimate_harm_costs, map_harm_columns
from persuadable.uplift.incumbents import check_scores, map_score_columns
from persuadable.uplift.model import UpliftModel
from persuadable.uplift.model_arms import ModelArm, list_model_arms
from persuadable.uplift.sample_size import select_trainable_arms
from persuadable.uplift.scoring import select_audience
from persuadable.uplift.tables import Decile, Driver, LeaderboardEntry, PlainRule, QiniPoint

MIN_REFERENCE_SIZE = 200
RECIPE_SETTINGS = {"learner", "estimator", "compare", "outcome", "seed"}


@dataclass(frozen=True)
class UpliftRun:
    """The properties of a build that training and the model_quality check depend on."""

    dataset: str
    as_of: datetime | None
    no_training_reason: str | None
    # Before sampling.
    training_count: int
    max_training_rows: float
    experiment_has_customer_id: bool


@dataclass(frozen=True)
class SelectedUpliftModel(SelectedModel):
    """The trainer's row. SQL unnests the lists, which are empty without a model."""

    qini: list[QiniPoint] = field(default_factory=list)
    leaderboard: list[LeaderboardEntry] = field(default_factory=list)
    deciles: list[Decile] = field(default_factory=list)
    drivers: list[Driver] = field(default_factory=list)
    plain_rules: list[PlainRule] = field(default_factory=list)
    arms: list[ModelArm] = field(default_factory=list)


def load_evaluation_model(version: ModelVersion) -> UpliftModel:
    assert version.evaluation_fit is not None
    return UpliftModel.model_validate_json(version.evaluation_fit)


def _check_compatibility(
    version: ModelVersion, settings: Campaign, catalog: Sequence[FeatureSpec]
) -> str | None:
    outcome = json.loads(version.recipe)["outcome"]
    if outcome != settings.outcome:
        return f"it predicts {outcome}, but uplift_outcome is {settings.outcome}"
    return load_evaluation_model(version).encoding.check_compatibility(catalog)


@contextmanager
def _name_estimator_errors(settings: Campaign) -> Iterator[None]:
    try:
        yield
    except EstimatorError as error:
        assert settings.estimator is not None
        subject = f"{settings.format_setting('estimator')}: {settings.estimator.name}"
        raise ConfigurationError(f"{subject} {error.reason}") from None


def check_estimator(settings: Campaign) -> None:
    if spec := settings.estimator:
        with _name_estimator_errors(settings):
            create_estimator(spec.name, spec.parameters)


def _find_or_train_version(
    registry: ModelRegistry,
    settings: Campaign,
    run: UpliftRun,
    catalog: Sequence[FeatureSpec],
    read_rows: Callable[[], pa.Table],
) -> ModelVersion:
    if run.no_training_reason:
        raise InsufficientDataError(run.no_training_reason)
    rows = sort_assignments(read_rows())
    arms, excluded_arms = select_trainable_arms(rows, settings.outcome == "converted")
    modelled = [spec for spec in catalog if spec.is_for_uplift]
    encoding = Encoding.from_table(rows, modelled)
    dataset = ExperimentDataset.from_table(rows, encoding, arms, map_score_columns(settings))
    check_scores(dataset)
    recipe = to_json(
        settings.model_dump(include=RECIPE_SETTINGS)
        | {"features": encoding.feature_names, "outcome_sign": settings.outcome_sign}
        | {"scores": list(dataset.scores), "audience": settings.audience}
    )
    data_fingerprint = compute_fingerprint(
        dataset.inputs.features,
        *dataset.arrays.values(),
        *dataset.scores.values(),
        *dataset.metrics.values(),
        json.dumps([arms, asdict(encoding)["features"]]),
    )
    if settings.retrain == "auto" and (stored := registry.find_version(recipe, data_fingerprint)):
        return stored

    # Reusing a stored version must not import the learners or scikit-learn.
    from persuadable.uplift.fitting import fit_and_evaluate, select_cutoff_sample

    # Drift is measured in the audience, so its reference is the part of the rows that is in it.
    reference = select_audience(rows, settings)
    reference = reference if reference.num_rows >= MIN_REFERENCE_SIZE else rows
    bins = build_bins_json(modelled, catalog, reference)
    cutoff_sample = select_cutoff_sample(reference, encoding)
    experiments = sorted(rows["experiment_id"].unique().to_pylist())
    # The table is twice the size of the dataset, and the fit is the build's peak of memory.
    del rows, reference
    pa.default_memory_pool().release_unused()
    registry.warehouse.release_memory()
    is_sampled = run.training_count > run.max_training_rows
    suffix = f", a seeded sample of {run.training_count:,}" if is_sampled else ""
    label = f", for {settings.name}" if settings.campaigns else ""
    log_info(f"Fitting {settings.learner} on {len(dataset):,} customers{suffix}{label}")
    with _name_estimator_errors(settings):
        result = fit_and_evaluate(cutoff_sample, dataset, encoding, arms, settings)
    data = {
        "experiments": experiments,
        "customer_count": len(dataset),
        "sampled_from": run.training_count,
        "arms_left_out": excluded_arms,
    }
    return registry.create_version(
        as_of=run.as_of,
        recipe=recipe,
        data_fingerprint=data_fingerprint,
        data=to_json(data),
        evaluation=result.evaluation_json,
        bins=bins,
        served_fit=result.served_model.model_dump_json(),
        evaluation_fit=result.evaluation_model.model_dump_json(),
    )


def select_uplift_model(
    registry: ModelRegistry,
    settings: Campaign,
    run: UpliftRun,
    catalog: Sequence[FeatureSpec],
    read_rows: Callable[[], pa.Table],
) -> SelectedUpliftModel:
    """`read_rows` returns the training set, and is called only if training is possible."""
    selected = select_model(
        registry,
        settings,
        run.as_of,
        lambda version: _check_compatibility(version, settings, catalog),
        lambda: _find_or_train_version(registry, settings, run, catalog, read_rows),
    )
    if (version := selected.version) is None:
        return SelectedUpliftModel(**vars(selected))
    harm_costs = {}
    if costs := map_harm_columns(settings):
        harm_costs = estimate_harm_costs(
            read_rows().select([*KEY_COLUMNS, *costs]).to_pandas(), costs
        )
    return SelectedUpliftModel(
        **vars(selected),
        qini=version.parse_evaluation("qini", QiniPoint),
        leaderboard=version.parse_evaluation("leaderboard", LeaderboardEntry),
        deciles=version.parse_evaluation("deciles", Decile),
        drivers=version.parse_evaluation("drivers", Driver),
        plain_rules=version.parse_evaluation("rules", PlainRule),
        arms=list_model_arms(version, settings, harm_costs),
    )
