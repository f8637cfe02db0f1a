"""Every `uplift_*` var: its type, its default and its limits."""

# Pydantic copies mutable defaults, but Ruff cannot see that `Section` is a pydantic model.
# ruff: noqa: RUF012

import math
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Field, field_validator, model_validator

from persuadable.config.fields import (
    IdsToErase,
    Names,
    NonNegative,
    Positive,
    Section,
    Share,
    Text,
    Timestamp,
    expand_shorthand,
)
from persuadable.config.inputs import (
    EVENT_TYPES,
    CustomersInput,
    EventsInput,
    ExperimentInput,
    Holdout,
    Metric,
    SuppressionsInput,
)
from persuadable.datetimes import DAY, get_utc_now
from persuadable.text import format_suggestion

__all__ = [
    "EVENT_TYPES",
    "MAX_SNAPSHOT_ROWS",
    "MAX_TRAINING_ROWS",
    "MAX_TRAINING_VALUES",
    "Acceptance",
    "CustomersInput",
    "EstimatorSpec",
    "EventsInput",
    "ExperimentInput",
    "Learner",
    "Metric",
    "Power",
    "Sending",
    "Settings",
    "SuppressionsInput",
    "Threshold",
]

MAX_TRAINING_ROWS = 500_000
# Fitting takes about 50 bytes for each row and feature.
MAX_TRAINING_VALUES = 60_000_000
MAX_SNAPSHOT_ROWS = 800_000

Learner = Literal[
    "auto",
    "two_model",
    "two_model_logistic",
    "single_model",
    "class_transformation",
    "uplift_forest",
    "x_learner",
    "r_learner",
    "dr_learner",
]


class Sending(Section):
    release: Text
    at: Timestamp | None = None


class EstimatorSpec(Section):
    name: str
    parameters: dict[str, Any] = {}


class Threshold(Section):
    warn: NonNegative | None = None
    fail: NonNegative | None = None


class Power(Section):
    baseline: float
    effect: float
    sd: Positive | None = None
    power: Share = 0.8
    alpha: Share = 0.05
    treated_share: Share = 0.5
    comparisons: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _check_effect(self) -> Self:
        if self.effect == 0:
            raise ValueError("effect is the smallest change worth detecting, and cannot be 0")
        if not self.sd and not (0 < self.baseline < 1 and 0 < self.baseline + self.effect < 1):
            raise ValueError(
                "write a rate and its effect as shares (0.05), or set sd for an amount"
            )
        return self


class FrequencyCap(Section):
    contacts: int = Field(ge=1)
    days: int = Field(ge=1, le=3_650)


class Acceptance(Section):
    check: str
    scope: Text | None = None
    subject: Text | None = None
    since: date | None = None
    until: date
    reason: Text = Field(min_length=1)


class Settings(Section):
    experiment: ExperimentInput | None = None
    events: EventsInput | None = None
    customers: CustomersInput | None = None
    suppressions: SuppressionsInput | None = None
    holdout: Holdout | None = None
    # `config.campaigns` validates each, together with the settings that it inherits.
    campaigns: dict[Text, Annotated[dict[str, Any], BeforeValidator(lambda keys: keys or {})]] = {}
    frequency_cap: FrequencyCap | None = None

    output_dir: Text = "output"
    dataset: Text | None = None
    as_of: Timestamp | None = None
    timezone: str = "UTC"
    currency: Annotated[str, Field(pattern=r"^[^\s\d]{1,5}$")] | None = None
    session_gap_minutes: float = Field(30, ge=0.01, le=10_080)
    outcome_days: int = Field(7, ge=1, le=90)
    outcome: Literal["converted", "revenue"] = "converted"
    learner: Learner = "auto"
    compare: list[Learner] = []
    estimator: EstimatorSpec | None = None
    seed: int = Field(0, ge=0, lt=2**31)
    retrain: Literal["auto", "always", "never"] = "auto"
    pin: Names = []
    value_per_conversion: Positive | None = None
    margin: Annotated[float, Field(gt=0, le=1)] | None = None
    contact_cost: NonNegative | dict[Text, NonNegative] | None = None
    coupon_cost: NonNegative | dict[Text, NonNegative] = 0.0
    budget: NonNegative | None = None
    max_contacts: int | None = Field(None, ge=0)
    contact_gap_days: int = Field(7, ge=0, le=3_650)
    holdback: float = Field(0.1, ge=0, le=0.5)
    exploration: float = Field(0.05, ge=0, le=0.5)
    sent: Annotated[list[Sending], expand_shorthand("release")] = []
    # Excluded from dumps, so that the ids reach no table.
    erase: IdsToErase = Field([], exclude=True)
    take_over_output: bool = False
    power: Power | None = None
    accept: list[Acceptance] = []
    thresholds: dict[str, Threshold] = {}
    demo: bool | None = None
    demo_customers: int = Field(60_000, ge=1_000, le=2_000_000)
    demo_scenario: Literal["steady", "redesign", "broken_tag", "buying_rate", "non_random"] = (
        "steady"
    )
    unit_tests: bool = False

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in (zones := available_timezones()):
            raise ValueError(
                f'"{zone}" is not an IANA time zone, such as Europe/Paris.'
                f"{format_suggestion(zone, zones)}"
            )
        return zone

    @property
    def design(self) -> ExperimentInput:
        """The settings of the experiment input, or the defaults, which sent lists need."""
        return self.experiment or ExperimentInput(ref="none")

    @property
    def value(self) -> float | None:
        """The monetary value of one unit of the outcome."""
        return self.margin if self.outcome == "revenue" else self.value_per_conversion

    @property
    def has_customer_values(self) -> bool:
        key = "margin" if self.outcome == "revenue" else "value_per_conversion"
        return bool(self.customers and key in self.customers.columns)

    @property
    def has_economics(self) -> bool:
        has_value = self.value is not None or self.has_customer_values
        return has_value and self.contact_cost is not None

    @property
    def outcome_sign(self) -> int:
        """-1 if a metric says that a lower outcome is better, and otherwise 1."""
        is_lower = self.experiment and self.experiment.get_direction(self.outcome) == "lower"
        return -1 if is_lower else 1

    def count_redemptions(self, outcome: float) -> float:
        """What a coupon is paid on. It is the twin of the macro `uplift_count_redemptions`."""
        return 1 - outcome if self.outcome == "converted" and self.outcome_sign < 0 else outcome

    @property
    def limits(self) -> tuple[float, float]:
        """The maximum cost and the maximum contact count of one list."""
        budget, cap = self.budget, self.max_contacts
        return math.inf if budget is None else budget, math.inf if cap is None else cap

    def to_utc(self, timestamp: datetime) -> datetime:
        """A naive `timestamp` is interpreted in `timezone`."""
        aware = timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=ZoneInfo(self.timezone))
        return aware.astimezone(UTC).replace(tzinfo=None)

    @property
    def as_of_utc(self) -> datetime | None:
        return self.to_utc(self.as_of) if self.as_of else None

    @model_validator(mode="after")
    def _check_compatibility(self) -> Self:
        if self.outcome == "revenue" and "class_transformation" in (self.learner, *self.compare):
            raise ValueError("learner: class_transformation needs a yes/no outcome. Use r_learner.")
        if (
            self.outcome == "revenue"
            and self.value_per_conversion
            and not (self.margin or self.has_customer_values)
        ):
            raise ValueError("margin: set it, as a share of revenue, since the outcome is revenue")
        if self.estimator and not self.learner.startswith("two_model"):
            raise ValueError("estimator: requires uplift_learner two_model or two_model_logistic.")
        return self

    @model_validator(mode="after")
    def _check_as_of(self) -> Self:
        latest = get_utc_now() + DAY
        if self.as_of_utc and not datetime(1980, 1, 1) < self.as_of_utc < latest:
            raise ValueError(f"as_of: {self.as_of} is before 1980 or in the future")
        return self
