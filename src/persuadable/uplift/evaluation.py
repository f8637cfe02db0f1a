"""Evaluates a fit on test rows that neither its learner nor its calibrator has seen."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from persuadable.ml.context import TrainingContext
from persuadable.ml.dataset import ExperimentDataset
from persuadable.stats.bins import assign_deciles
from persuadable.stats.estimates import BUCKETS
from persuadable.stats.qini import (
    QiniCurve,
    compute_interval,
    compute_qini_curve,
    get_bucket_weights,
)
from persuadable.uplift.base_learner import CrossFitLearner
from persuadable.uplift.incumbents import iter_scored_rows
from persuadable.uplift.model import UpliftModel
from persuadable.uplift.plain_rules import iter_plain_rules
from persuadable.uplift.tables import ArmQuality, Decile, LeaderboardEntry, QiniPoint

# The learner that every other is compared with.
REFERENCE_LEARNER = "two_model"


def _compute_curve(test: ExperimentDataset, score: np.ndarray, outcome_sign: int) -> QiniCurve:
    return compute_qini_curve(
        outcome_sign * test.outcome, score, test.is_treated, weight=test.weight, bucket=test.bucket
    )


def _iter_qini_points(ranking: str, arm: str, curve: QiniCurve) -> Iterator[QiniPoint]:
    return (QiniPoint(ranking, arm, **row) for row in curve.to_frame().to_dict("records"))


def _compute_calibration_slope(test: ExperimentDataset, predicted: np.ndarray) -> np.ndarray:
    """The slope of observed on predicted uplift, with resamples. Below 1 is overconfident."""
    centred, observed = predicted - predicted.mean(), test.compute_pseudo_outcome()
    total, x, y, xx, xy = (
        get_bucket_weights() @ np.bincount(test.bucket, test.weight * values, BUCKETS)
        for values in (1, centred, observed, centred**2, centred * observed)
    )
    sum_of_squares = xx - x * x / total
    return (xy - x * y / total) / np.where(sum_of_squares > 1e-12 * total, sum_of_squares, np.nan)


def _compute_metrics(
    curve: QiniCurve, references: Mapping[str, QiniCurve], **other_resamples: np.ndarray
) -> dict[str, Any]:
    """The metric fields of a `LeaderboardEntry`. `references` rank the same rows as `curve`."""
    resamples = other_resamples | {
        "qini": curve.qini_resamples,
        "top_10_uplift": curve.compute_top_uplift(0.1),
        "top_30_uplift": curve.compute_top_uplift(0.3),
        "autoc": curve.autoc_resamples,
    }
    for name, reference in references.items():
        resamples[f"qini_over_{name}"] = curve.qini_resamples - reference.qini_resamples
    return {
        name + suffix: value
        for name, values in resamples.items()
        if np.isfinite(values).all()
        for suffix, value in zip(("", "_ci_low", "_ci_high"), compute_interval(values), strict=True)
    }


def _iter_incumbents(
    test: ExperimentDataset, reference_scores: Mapping[str, np.ndarray], outcome_sign: int
) -> Iterator[tuple[str, dict[str, Any], QiniCurve]]:
    """Each of the team's own scores, with its metrics, and its curve on the scale of `test`."""
    for name, mask, score in iter_scored_rows(test):
        rows = test.select_rows(mask)
        curve = _compute_curve(rows, score, outcome_sign)
        references = {
            reference: _compute_curve(rows, values[mask], outcome_sign)
            for reference, values in reference_scores.items()
        }
        scale = len(test) / len(rows)
        scaled = QiniCurve(
            len(test), scale * curve.incremental_resamples, scale * curve.classic_resamples
        )
        yield name, _compute_metrics(curve, references), scaled


def _iter_deciles(
    arm: str, test: ExperimentDataset, raw: np.ndarray, uplift: np.ndarray
) -> Iterator[Decile]:
    decile = assign_deciles(raw)
    for index in range(decile.max() + 1):
        mask = decile == index
        yield Decile(arm, index + 1, mask.sum(), uplift[mask].mean(), *test.estimate_effect(mask))


def evaluate_model(
    model: UpliftModel,
    context: TrainingContext,
    test_set: ExperimentDataset,
    baselines: Sequence[CrossFitLearner],
    propensity: np.ndarray,
    outcome_sign: int,
) -> dict[str, list[Any]]:
    """The evaluation's records, by section.

    `context` holds the training rows of `model`, on which `baselines` are fitted too. Unless
    `model` is the `REFERENCE_LEARNER`, that must be among `baselines`. `propensity` is the test
    rows' score by a model of the control arm. With an `outcome_sign` of -1, the curves rank by
    and count the outcomes prevented.
    """
    sections: dict[str, list[Any]] = defaultdict(list)
    prediction = model.predict(test_set.inputs.features)
    test_set = replace(test_set, inputs=prediction.inputs)
    baseline_context = replace(context, with_folds=False)
    effects = {learner.name: learner.fit_effects(baseline_context) for learner in baselines}
    for arm_index, arm in enumerate(model.arms, start=1):
        mask = test_set.get_comparison_mask(arm_index)
        train, test = context.dataset.select_comparison(arm_index), test_set.select_rows(mask)
        raw, uplift = prediction.raw_uplift[arm][mask], prediction.uplift[arm][mask]
        baseline_scores = {
            name: by_arm[arm_index - 1].predict(test.inputs) for name, by_arm in effects.items()
        }
        scores = {
            name: outcome_sign * score
            for name, score in ({model.learner: raw} | baseline_scores).items()
        }
        curves = {name: _compute_curve(test, s, outcome_sign) for name, s in scores.items()}
        rankings = {
            "uplift": curves[model.learner],
            "propensity": _compute_curve(test, propensity[mask], outcome_sign),
            "random": _compute_curve(test, np.zeros(len(test)), outcome_sign),
        }
        references = {
            "served": model.learner,
            "two_model": REFERENCE_LEARNER,
            "propensity": "propensity",
        }
        metrics = {
            name: _compute_metrics(
                curves[name],
                {key: (curves | rankings)[each] for key, each in references.items()},
                calibration_slope=_compute_calibration_slope(test, predicted),
            )
            for name, predicted in ({model.learner: uplift} | baseline_scores).items()
        }
        scores["propensity"] = propensity[mask]
        reference_scores = {key: scores[name] for key, name in references.items()}
        for name, values, curve in _iter_incumbents(test, reference_scores, outcome_sign):
            metrics[name], rankings[name] = values, curve
        constant, _ = train.estimate_mean(train.compute_pseudo_outcome())
        target = test.compute_pseudo_outcome()
        z_score = test.compute_z_score((target - uplift) ** 2 - (target - constant) ** 2)

        for name, values in metrics.items():
            entry = LeaderboardEntry(name, arm, name == model.learner, **values)
            sections["leaderboard"].append(entry)
        for ranking, curve in rankings.items():
            sections["qini"] += _iter_qini_points(ranking, arm, curve)
        sections["deciles"] += _iter_deciles(arm, test, raw, uplift)
        sections["rules"] += iter_plain_rules(model, arm, train.inputs, test)
        sections["quality"].append(
            ArmQuality(
                model.learner,
                arm,
                **metrics[model.learner],
                test_count=len(test),
                z_against_constant=z_score,
            )
        )
    return sections
