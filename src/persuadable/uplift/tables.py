"""The records of the uplift model's evaluation. Their field names are stored JSON keys."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QiniPoint:
    ranking: str
    arm: str
    share_contacted: float
    customer_count: float
    incremental_outcome: float
    ci_low: float
    ci_high: float
    classic_qini: float


@dataclass(frozen=True)
class LeaderboardEntry:
    """A metric is None if it is undefined in any resample."""

    learner: str
    arm: str
    is_served: bool | None = None
    qini: float | None = None
    qini_ci_low: float | None = None
    qini_ci_high: float | None = None
    top_10_uplift: float | None = None
    top_10_uplift_ci_low: float | None = None
    top_10_uplift_ci_high: float | None = None
    top_30_uplift: float | None = None
    top_30_uplift_ci_low: float | None = None
    top_30_uplift_ci_high: float | None = None
    autoc: float | None = None
    autoc_ci_low: float | None = None
    autoc_ci_high: float | None = None
    calibration_slope: float | None = None
    calibration_slope_ci_low: float | None = None
    calibration_slope_ci_high: float | None = None
    qini_over_two_model: float | None = None
    qini_over_two_model_ci_low: float | None = None
    qini_over_two_model_ci_high: float | None = None
    qini_over_propensity: float | None = None
    qini_over_propensity_ci_low: float | None = None
    qini_over_propensity_ci_high: float | None = None
    qini_over_served: float | None = None
    qini_over_served_ci_low: float | None = None
    qini_over_served_ci_high: float | None = None


@dataclass(frozen=True, kw_only=True)
class ArmQuality(LeaderboardEntry):
    """The served learner's entry, without `is_served`, for the model_quality check."""

    test_count: int
    # Positive if the model's squared error exceeds that of a constant uplift.
    z_against_constant: float


@dataclass(frozen=True)
class Decile:
    arm: str
    decile: int
    customer_count: int
    predicted_uplift: float
    observed_uplift: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Driver:
    arm: str
    feature: str
    mean_absolute_shap: float
    explained_share: float


@dataclass(frozen=True)
class PlainRule:
    arm: str
    rule: str
    customer_share: float
    effect: float
    ci_low: float
    ci_high: float
