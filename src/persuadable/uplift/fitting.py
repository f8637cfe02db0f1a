"""Fits the served model and the evaluation model. Importing it imports scikit-learn."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from persuadable.config.settings import Settings
from persuadable.logs import log_info
from persuadable.ml.context import TrainingContext
from persuadable.ml.dataset import CONTROL, ExperimentDataset
from persuadable.ml.encoding import Encoding
from persuadable.ml.outcome import fit_outcome_model
from persuadable.ml.quantile_binner import QuantileBinner
from persuadable.ml.reference import ScoreCutoff, compute_cutoff
from persuadable.ml.sklearn_adapter import create_estimator
from persuadable.ml.support import Support
from persuadable.store.registry import serialize_evaluation
from persuadable.threads import limit_blas_threads
from persuadable.uplift.base_learner import CrossFitLearner
from persuadable.uplift.evaluation import REFERENCE_LEARNER, evaluate_model
from persuadable.uplift.evidence import ArmEvidence, assign_bands, compute_band_edges
from persuadable.uplift.explanation import fit_explainers
from persuadable.uplift.incumbents import iter_incumbent_evidence
from persuadable.uplift.learners import create_learner
from persuadable.uplift.model import UpliftModel
from persuadable.uplift.scoring import get_monitored_mask
from persuadable.uplift.segments import set_segments

CUTOFF_SAMPLE_SIZE = 20_000
MIN_CUTOFF_SAMPLE_SIZE = 100
# A row that was almost certain to get its arm says next to nothing about the uplift.
MAX_SUPPORTING_PROBABILITY = 0.95


@dataclass(frozen=True)
class FitResult:
    # Fitted on all rows.
    served_model: UpliftModel
    # Fitted without the test rows.
    evaluation_model: UpliftModel
    evaluation_json: str


def select_cutoff_sample(rows: pa.Table, encoding: Encoding) -> np.ndarray:
    """The features of a sample of the customers whose scores are monitored for drift."""
    indices = np.flatnonzero(get_monitored_mask(rows))[:CUTOFF_SAMPLE_SIZE]
    return encoding.transform(rows.take(indices))


def _set_cutoffs(model: UpliftModel, sample: np.ndarray) -> list[ScoreCutoff]:
    if len(sample) < MIN_CUTOFF_SAMPLE_SIZE:
        return []
    cutoffs = []
    for arm, raw_uplift in model.predict(sample).raw_uplift.items():
        cutoff, reference_share = compute_cutoff(raw_uplift)
        model.arms[arm].cutoff = cutoff
        cutoffs.append(ScoreCutoff(f"uplift: {arm}", reference_share, cutoff))
    return cutoffs


def _iter_supports(model: UpliftModel, context: TrainingContext) -> Iterator[Support]:
    dataset, arms_by_experiments = context.dataset, defaultdict(list)
    for index, arm in enumerate(model.arms, start=1):
        arms_by_experiments[tuple(np.unique(dataset.experiment[dataset.arm == index]))].append(arm)
    relevance = context.binner.compute_relevance(dataset.outcome, dataset.weight)
    for experiments, arms in arms_by_experiments.items():
        mask = np.isin(dataset.experiment, experiments)
        mask &= dataset.weight * MAX_SUPPORTING_PROBABILITY >= 1
        features = dataset.select_rows(mask).inputs.features
        yield Support.from_features(arms, model.encoding, features, relevance[: features.shape[1]])


def predict_propensity(dataset: ExperimentDataset, is_binary: bool) -> np.ndarray:
    """Every row's out-of-fold outcome, by a model of the control arm alone."""
    control = dataset.select_rows(dataset.arm == CONTROL)
    binner = QuantileBinner.from_inputs(control.inputs, range(control.inputs.features.shape[1]))
    return fit_outcome_model(control, binner, is_binary)[0].predict(dataset.inputs, dataset.fold)


def fit_served_model(
    learner: CrossFitLearner,
    dataset: ExperimentDataset,
    encoding: Encoding,
    arms: list[str],
    is_binary: bool,
    propensity: np.ndarray,
) -> tuple[UpliftModel, list[ArmEvidence]]:
    """The fit on all rows, with its segments and support, and its out-of-fold evidence."""
    model, context = learner.fit_dataset(dataset, encoding, arms, is_binary)
    model.supports = list(_iter_supports(model, context))
    dataset = context.dataset
    out_of_fold = model.predict(dataset.inputs.features, dataset.fold)
    full = model.predict(dataset.inputs.features[:CUTOFF_SAMPLE_SIZE])
    set_segments(model, dataset, out_of_fold)
    evidence = []
    for index, arm in enumerate(arms, start=1):
        raw = out_of_fold.raw_uplift[arm]
        edges = compute_band_edges(full.raw_uplift[arm], raw, dataset.fold)
        band = assign_bands(raw, edges, dataset.fold, dataset.unit)
        evidence.append(ArmEvidence.from_bands(dataset, index, (arm, "uplift"), band, edges))
    # The audience has no score from the control arm's model, so its control outcome gives its band.
    propensity_edges = compute_band_edges(propensity, propensity, dataset.fold)
    band = assign_bands(propensity, propensity_edges, dataset.fold, dataset.unit)
    edges = compute_band_edges(full.control_outcome, out_of_fold.control_outcome, dataset.fold)
    for index, arm in enumerate(arms, start=1):
        evidence.append(ArmEvidence.from_bands(dataset, index, (arm, "propensity"), band, edges))
    return model, [*evidence, *iter_incumbent_evidence(dataset, arms)]


def fit_and_evaluate(
    cutoff_sample: np.ndarray,
    dataset: ExperimentDataset,
    encoding: Encoding,
    arms: list[str],
    settings: Settings,
) -> FitResult:
    """`dataset` holds control and `arms`, under `encoding`."""
    spec, is_binary = settings.estimator, settings.outcome == "converted"
    estimator = create_estimator(spec.name, spec.parameters) if spec else None
    learner, *baselines = (
        create_learner(name, estimator)
        for name in dict.fromkeys([settings.learner, REFERENCE_LEARNER, *settings.compare])
    )
    # The two fits run concurrently, because each has single-threaded phases.
    with limit_blas_threads(), ThreadPoolExecutor(1) as pool:
        propensity = predict_propensity(dataset, is_binary)
        served_future = pool.submit(
            fit_served_model, learner, dataset, encoding, arms, is_binary, propensity
        )
        evaluation_model, context = learner.fit_dataset(
            dataset.select_rows(~dataset.is_test), encoding, arms, is_binary
        )
        log_info("Evaluating it on the held-out customers")
        sections = evaluate_model(
            evaluation_model,
            context,
            dataset.select_rows(dataset.is_test),
            baselines,
            propensity[dataset.is_test],
            settings.outcome_sign,
        )
        served_model, sections["evidence"] = served_future.result()
        sections["drivers"] = list(fit_explainers(served_model, dataset.inputs.features))
        sections["cutoffs"] = _set_cutoffs(served_model, cutoff_sample)
    return FitResult(
        served_model, evaluation_model.drop_fold_models(), serialize_evaluation(sections)
    )
