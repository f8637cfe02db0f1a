"""The verdict on one arm and metric, whose false positive rate holds under repeated looks."""

from dataclasses import dataclass
from typing import Literal

from persuadable.experiment.metrics import ResolvedMetric
from persuadable.stats.estimates import (
    ALPHA,
    Effect,
    compute_pooled_standard_error,
    compute_sequential_critical_value,
)
from persuadable.stats.exact import compute_anytime_p_value
from persuadable.stats.power import compute_detectable_effect
from persuadable.stats.sums import CAPPED_OUTCOME, OUTCOME, Sums

MIN_NONZERO_COUNT = 25
# The share of alpha that a planned experiment spends on stopping early.
EARLY_STOPPING_ALPHA_SHARE = 0.2
# The sample size that always-valid intervals are tuned for when there is no planned_size.
DEFAULT_TUNING_SIZE = 20_000


@dataclass(frozen=True)
class ExperimentPlan:
    """An experiment's progress toward its planned size or end."""

    experiment_id: str
    planned_size: int | None
    # Customers within the plan whose outcome is known.
    outcome_count: int
    # Customers whose outcome window has not closed.
    open_count: int
    is_planned: bool
    is_final: bool
    days_left: float | None


@dataclass(frozen=True)
class Verdict:
    label: Literal["better", "worse", "running", "inconclusive"]
    effect: Effect
    critical_value: float
    has_enough_data: bool

    @property
    def detectable_effect(self) -> float:
        return compute_detectable_effect(self.effect.standard_error, self.critical_value)


def compute_corrected_alpha(treated_arm_count: int, metric_count: int, is_primary: bool) -> float:
    """Weighted Bonferroni: the primary metric has half of alpha, and the others share the rest."""
    share = 1 if metric_count == 1 else 1 / 2 if is_primary else 1 / 2 / (metric_count - 1)
    return ALPHA * share / treated_arm_count


def compute_information_fraction(treated: Sums, control: Sums, plan: ExperimentPlan) -> float:
    if plan.planned_size:
        return max(plan.outcome_count, 1) / plan.planned_size
    return (treated.customer_count + control.customer_count) / DEFAULT_TUNING_SIZE


def _has_enough_data(sums: Sums, is_rate: bool) -> bool:
    count = sums.nonzero_count
    if is_rate:
        count = min(count, sums.unit_count - sums.full_count)
    return count >= MIN_NONZERO_COUNT


def decide_verdict(
    treated: Sums, control: Sums, metric: ResolvedMetric, plan: ExperimentPlan, alpha: float
) -> Verdict:
    """`treated` and `control` cover only customers within the plan, so a final verdict is fixed."""
    ratio = CAPPED_OUTCOME if metric.is_judged_capped else OUTCOME
    effect = Effect.from_sums(treated, control, ratio)
    if plan.is_final:
        critical_value = effect.compute_critical_value(alpha)
    else:
        alpha *= EARLY_STOPPING_ALPHA_SHARE if plan.is_planned else 1
        fraction = compute_information_fraction(treated, control, plan)
        critical_value = compute_sequential_critical_value(fraction, alpha)
        # A small arm underestimates its variance until it has sampled the upper tail.
        if effect.standard_error > 0:
            pooled_error = compute_pooled_standard_error(treated, control, ratio)
            critical_value *= max(1, pooled_error / effect.standard_error)
    has_enough_data = all(_has_enough_data(arm, metric.is_rate) for arm in (treated, control))
    if has_enough_data:
        is_significant = effect.is_significant(critical_value)
    else:
        is_testable = metric.is_rate and treated.unit_count > 0 and control.unit_count > 0
        is_significant = is_testable and compute_anytime_p_value(treated, control) < alpha
    if is_significant:
        is_better = (effect.value > 0) == (metric.direction == "higher")
        return Verdict("better" if is_better else "worse", effect, critical_value, has_enough_data)
    is_running = not plan.is_final and (
        plan.is_planned or (plan.open_count > 0 and not has_enough_data)
    )
    return Verdict(
        "running" if is_running else "inconclusive", effect, critical_value, has_enough_data
    )


def format_magnitude(value: float, is_rate: bool) -> str:
    if is_rate:
        return f"{100 * abs(value):.2f} points"
    return f"{abs(value):,.2f}" if abs(value) >= 1 else f"{abs(value):.3g}"


def format_progress(plan: ExperimentPlan) -> str:
    size_clause = f" of {plan.planned_size:,}" if plan.planned_size else ""
    time_clause = f", about {plan.days_left:,.0f} days to go" if plan.days_left else ""
    text = f"running: {plan.outcome_count:,}{size_clause} customers have an outcome{time_clause}."
    if plan.open_count:
        text += f" The outcome window (uplift_outcome_days) is open for {plan.open_count:,}."
    return text


def format_verdict(verdict: Verdict, arm: str, metric: ResolvedMetric, plan: ExperimentPlan) -> str:
    name = "conversion" if metric.metric == "converted" else metric.metric
    if verdict.label in ("better", "worse"):
        verb = "raised" if verdict.effect.value > 0 else "lowered"
        magnitude = format_magnitude(verdict.effect.value, metric.is_rate)
        cap_clause = f", with values capped at {metric.cap:,.7g}" if metric.is_judged_capped else ""
        return f'{verdict.label}: "{arm}" {verb} {name} by {magnitude}{cap_clause}.'
    if verdict.label == "running":
        return format_progress(plan)
    if not verdict.has_enough_data:
        if metric.is_rate:
            return f"inconclusive: an exact test of the few cases of {name} finds no difference."
        return f"inconclusive: each arm needs {MIN_NONZERO_COUNT} customers with any {name}."
    if not verdict.effect.standard_error > 0:
        return f"inconclusive: {name} does not vary within the arms."
    magnitude = format_magnitude(verdict.detectable_effect, metric.is_rate)
    advice = "" if plan.is_final else " A test with a planned_size gets a sharper verdict."
    return f"inconclusive: this test could have detected {magnitude} in {name}.{advice}"
