"""Resolves the metrics of the readout: their columns, caps and CUPED covariates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from persuadable.config.settings import ExperimentInput, Metric, Settings
from persuadable.errors import ConfigurationError
from persuadable.stats.features import FeatureSpec
from persuadable.stats.ordering import sort_assignments
from persuadable.text import format_names, format_suggestion, normalise_name

DEFAULT_METRICS: tuple[str, ...] = ("converted", "revenue")
DEFAULT_CAP_QUANTILE = 0.99


@dataclass(frozen=True)
class OutcomeSources:
    """Which outcomes the experiment input and the event log supply."""

    experiment_has_converted: bool
    experiment_has_revenue: bool
    is_experiment_joinable: bool
    # These two describe the event log.
    has_purchase: bool
    has_revenue: bool


@dataclass(frozen=True)
class ResolvedMetric:
    metric: str
    numerator: str
    denominator: str | None
    direction: str
    covariate: str | None
    covariate_column: str | None
    covariate_centre: float | None
    cap: float | None
    is_primary: bool
    is_rate: bool
    # Whether the verdict uses capped values, which it does only if the user set the cap.
    is_judged_capped: bool
    # Of one unit of a harm.
    cost: float | None = None


def _list_built_in_outcomes(sources: OutcomeSources, sample: pa.Table) -> list[str]:
    is_joinable = sources.is_experiment_joinable or any(sample["is_from_log"].to_numpy())
    has_orders = is_joinable and sources.has_purchase
    has_revenue = sources.experiment_has_revenue or (has_orders and sources.has_revenue)
    availability = {
        "converted": sources.experiment_has_converted or has_revenue or has_orders,
        "revenue": has_revenue,
        "orders": has_orders,
    }
    return [name for name, is_available in availability.items() if is_available]


def find_covariates(name: str | None, numeric_names: Collection[str]) -> list[str]:
    """The candidates: the feature `name`, or without one, all of `numeric_names`."""
    if name is None:
        return sorted(numeric_names)
    if matches := [each for each in numeric_names if normalise_name(each) == normalise_name(name)]:
        return matches
    raise ConfigurationError(
        f'uplift_experiment.covariate: "{name}" is not a numeric feature.'
        f"{format_suggestion(name, numeric_names)} "
        f"List it under features, or choose from {format_names(numeric_names)}."
    )


def check_primary_metric(spec: ExperimentInput, names: Collection[str]) -> None:
    if spec.primary_metric and spec.primary_metric not in names:
        raise ConfigurationError(
            f'uplift_experiment.primary_metric: "{spec.primary_metric}" is not a metric.'
            f"{format_suggestion(spec.primary_metric, names)} "
            f"The metrics are {format_names(names)}."
        )


def _select_covariate(
    outcome: np.ndarray, candidates: list[FeatureSpec], sample: pa.Table
) -> tuple[FeatureSpec, float] | tuple[None, None]:
    """The candidate most correlated with `outcome`, and its mean. The arms are not used."""
    is_known = ~np.isnan(outcome)
    outcome = outcome[is_known]
    best: tuple[FeatureSpec, float] | tuple[None, None] = (None, None)
    best_score = -1.0
    for feature in candidates:
        values = sample[feature.column_name].to_numpy()[is_known]
        if np.isnan(values).all():
            continue
        centre = float(f"{np.nanmean(values):.10g}")
        centred = np.nan_to_num(values - centre)
        if np.ptp(centred) == 0:
            continue
        score = abs(centred @ (outcome - outcome.mean())) / np.linalg.norm(centred)
        if score > best_score:
            best, best_score = (feature, centre), score
    return best


def _resolve_metric(
    metric: Metric,
    is_primary: bool,
    columns: dict[str, str],
    candidates: list[FeatureSpec],
    sample: pa.Table,
) -> ResolvedMetric:
    if not all(normalise_name(name) in columns for name in metric.inputs):
        raise ConfigurationError(
            f'uplift_experiment.metrics: "{metric.name}" needs {format_names(metric.inputs)}, and '
            f"the inputs give {format_names(columns)}. Map the column, or remove the metric."
        )
    numerator, *denominators = (columns[normalise_name(name)] for name in metric.inputs)
    values = sample[numerator].cast(pa.float64()).to_numpy()
    observed = values[~np.isnan(values)]
    is_rate = not denominators and numerator != "revenue" and bool(np.isin(observed, (0, 1)).all())
    default_cap = None
    if not is_rate and observed.any():
        nonzero = observed[observed != 0]
        default_cap = float(np.quantile(nonzero, DEFAULT_CAP_QUANTILE, method="higher"))
    covariate, centre = _select_covariate(values, candidates, sample)
    return ResolvedMetric(
        metric=metric.name,
        numerator=numerator,
        denominator=denominators[0] if denominators else None,
        direction=metric.direction,
        covariate=covariate.feature if covariate else None,
        covariate_column=covariate.column_name if covariate else None,
        covariate_centre=centre,
        cap=metric.cap or default_cap,
        is_primary=is_primary,
        is_rate=is_rate,
        is_judged_capped=metric.cap is not None,
        cost=metric.cost,
    )


def resolve_metrics(
    settings: Settings,
    sources: OutcomeSources,
    metric_columns: Mapping[str, str],
    features: Sequence[FeatureSpec],
    sample: pa.Table,
) -> list[ResolvedMetric]:
    """`metric_columns` maps each input column that a metric names to its column in `sample`."""
    spec = settings.design
    columns = {name: name for name in _list_built_in_outcomes(sources, sample)}
    columns |= {normalise_name(name): column for name, column in metric_columns.items()}
    metrics = {
        name: Metric(name=name, direction=spec.get_direction(name))
        for name in DEFAULT_METRICS
        if name in columns
    }
    metrics |= {normalise_name(metric.name): metric for metric in spec.metrics}
    names = [metric.name for metric in metrics.values()]
    primary = next((n for n in (spec.primary_metric, settings.outcome, *names) if n in names), None)

    numeric = {f.feature: f for f in features if f.is_for_uplift and f.kind == "number"}
    candidates = [numeric[name] for name in find_covariates(spec.covariate, numeric)]
    sample = sort_assignments(sample)
    resolved = [
        _resolve_metric(metric, metric.name == primary, columns, candidates, sample)
        for metric in metrics.values()
    ]
    check_primary_metric(spec, names)
    return resolved
