"""The settings of the four inputs: location, column mapping, features and metrics."""

# Pydantic copies mutable defaults, but Ruff cannot see that `Section` is a pydantic model.
# ruff: noqa: RUF012

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from persuadable.config.fields import (
    Names,
    Positive,
    Section,
    Text,
    Timestamp,
    expand_shorthand,
    reject_unknown_names,
)
from persuadable.text import normalise_name

EVENT_TYPES = ("product_view", "search", "add_to_cart", "checkout", "purchase", "refund")
# The type of events that link ids, but are not the customer's activity.
NON_VISIT = "non_visit"
MAX_SCORES = 5


class Expression(Section):
    sql: Text


Column = Text | Expression
SampleSize = Annotated[int, Field(ge=2)]
Split = dict[Text, Positive]


class Input(Section):
    # The kind of each standard column: "id", "label", "number" or "time". Required ones are first.
    FIELDS: ClassVar[dict[str, str]]
    REQUIRED: ClassVar[tuple[str, ...]]
    ALTERNATIVES: ClassVar[tuple[str, ...]] = ("file", "ref", "source")

    file: Text | None = None
    ref: str | None = None
    source: tuple[str, str] | None = None
    where: str | None = None
    columns: dict[str, Column] = {}
    sheet: Text | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day_first", "month_first"] | None = None

    @model_validator(mode="after")
    def _check_location_and_columns(self) -> Self:
        if sum(getattr(self, key) is not None for key in self.ALTERNATIVES) != 1:
            *others, last = self.ALTERNATIVES
            raise ValueError(f"set exactly one of {', '.join(others)} and {last}")
        reject_unknown_names(self.columns, self.FIELDS, "column that can be mapped (ours: yours)")
        return self


class InputWithFeatures(Input):
    features: Names = []
    exclude: Names = []
    categorical: Names = []


class Metric(Section):
    name: Text
    column: Text | None = None
    per: Text | None = None
    direction: Literal["higher", "lower"] = "higher"
    cap: Positive | None = None
    # What one unit of a harm costs, such as an unsubscribe.
    cost: Positive | None = None

    @model_validator(mode="after")
    def _check_cost(self) -> Self:
        if self.cost and (self.direction != "lower" or self.per):
            raise ValueError("cost prices a harm, so it needs `direction: lower` and no `per`")
        return self

    @property
    def inputs(self) -> list[str]:
        """The numerator's column, followed by the denominator's for a ratio metric."""
        return [self.column or self.name, *([self.per] if self.per else [])]


class ExperimentInput(InputWithFeatures):
    FIELDS = {
        "arm": "label",
        "customer_id": "id",
        "experiment_id": "id",
        "cluster_id": "id",
        "assigned_at": "time",
        "converted": "number",
        "revenue": "number",
        "probability": "number",
    }
    REQUIRED = ("arm",)

    control: Names = []
    split: Split | dict[Text, Split] = {}
    metrics: Annotated[list[Metric], expand_shorthand("name")] = []
    scores: Annotated[Names, Field(max_length=MAX_SCORES)] = []
    primary_metric: Text | None = None
    covariate: Text | None = None
    planned_size: SampleSize | dict[Text, SampleSize] | None = None
    ends_at: Timestamp | dict[Text, Timestamp] | None = None
    train_on: Names = []

    def get_direction(self, outcome: str) -> Literal["higher", "lower"]:
        """The direction of a standard column, which a metric may name by either of its names."""
        names = {outcome}
        if isinstance(column := self.columns.get(outcome), str):
            names.add(normalise_name(column))
        metrics = (m for m in self.metrics if not m.per and normalise_name(m.inputs[0]) in names)
        return "lower" if any(metric.direction == "lower" for metric in metrics) else "higher"


class CustomersInput(InputWithFeatures):
    FIELDS = {
        "customer_id": "id",
        "contactable": "number",
        "signed_up_at": "time",
        "value_per_conversion": "number",
        "margin": "number",
    }
    REQUIRED = ("customer_id",)

    export_columns: Names = []


class EventsInput(Input):
    FIELDS = {
        "customer_id": "id",
        "anonymous_id": "id",
        "occurred_at": "time",
        "event_type": "label",
        "event_id": "id",
        "order_id": "id",
        "loaded_at": "time",
        "revenue": "number",
        "device": "label",
        "channel": "label",
        "product_id": "label",
    }
    REQUIRED = ("customer_id", "occurred_at", "event_type")

    preset: Literal["ga4", "snowplow", "segment"] | None = None
    event_types: dict[str, Names] = {}
    features: dict[str, Column] = {}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        reject_unknown_names(
            self.event_types, [*EVENT_TYPES, NON_VISIT], "key of event_types (ours: [yours])"
        )
        for name in self.features:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise ValueError(f'name the feature "{name}" in lower-case letters, digits and _')
        return self


class SuppressionsInput(Input):
    FIELDS = {"customer_id": "id"}
    REQUIRED = ("customer_id",)


class Holdout(Input):
    """A share of all customers, or an input of their ids."""

    FIELDS = {"customer_id": "id"}
    REQUIRED = ("customer_id",)
    ALTERNATIVES = ("share", "file", "ref", "source")

    share: Annotated[float, Field(gt=0, le=0.5)] | None = None
    starts_at: Timestamp | None = None
    ends_at: Timestamp | None = None
