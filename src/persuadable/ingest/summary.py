"""The loaded inputs, and their properties that the SQL models branch on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from persuadable.config.settings import Settings

# An experiment needs both to be joined to the event log.
JOIN_FIELDS = {"customer_id", "assigned_at"}
OUTCOME_FIELDS = {"converted", "revenue"}


@dataclass(frozen=True)
class UserColumn:
    """A feature or metric that the settings name."""

    name: str
    column_name: str
    # "number" or "label".
    kind: str
    # The name of the input.
    source: str
    # Those that may train on a feature of the experiment. Unused for other inputs.
    campaigns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LoadedInput:
    # The unqualified name of the relation: a table if `is_copy`, and otherwise a view.
    table: str
    # The SQL behind the relation. That of a copy may refer to a dropped temporary table.
    query: str
    is_copy: bool
    # The file pattern, `ref` or `source`, or None for an absent input.
    location: str | None = None
    # The standard columns that the input supplies.
    fields: list[str] = field(default_factory=list)
    features: list[UserColumn] = field(default_factory=list)
    metrics: list[UserColumn] = field(default_factory=list)
    # The columns that an audience names, and those to copy into the contact files.
    attributes: list[UserColumn] = field(default_factory=list)
    exports: list[UserColumn] = field(default_factory=list)
    # The version of each file that a view reads, by path.
    file_versions: dict[str, str] = field(default_factory=dict)
    # The version of each `input_part`: a file, or a day of a table.
    part_versions: dict[str, str] = field(default_factory=dict)
    # Of the types and casts. Under the same one, an unchanged part gives the same rows.
    cast_fingerprint: str = ""
    # Of the features and metrics that were left out, so that the other settings can be checked.
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class InputSummary:
    has_experiment: bool
    has_customers: bool
    has_events: bool
    has_suppressions: bool
    experiment_has_customer_id: bool
    experiment_has_experiment_id: bool
    experiment_has_assigned_at: bool
    experiment_has_converted: bool
    experiment_has_revenue: bool
    experiment_has_probability: bool
    customers_has_contactable: bool
    # The experiment can be joined to the event log.
    is_experiment_joinable: bool
    can_train_on_sent_lists: bool
    # The experiment's outcomes come only from the event log.
    experiment_awaits_log: bool
    events_has_anonymous_id: bool
    events_has_event_id: bool
    # An event's revenue is the order total rather than a line amount.
    events_has_order_totals: bool
    # The outputs identify a customer by the experiment's row number.
    lists_row_numbers: bool


def summarise_inputs(settings: Settings, inputs: Mapping[str, LoadedInput]) -> InputSummary:
    experiment, customers, events = inputs["experiment"], inputs["customers"], inputs["events"]
    has_experiment, has_events = experiment.location is not None, events.location is not None
    has_customers = customers.location is not None
    fields = set(experiment.fields)
    is_joinable = has_events and fields >= JOIN_FIELDS
    lists_row_numbers = (
        has_experiment
        and "customer_id" not in fields
        and not has_customers
        and (bool(experiment.features) or not has_events)
    )
    return InputSummary(
        has_experiment=has_experiment,
        has_customers=has_customers,
        has_events=has_events,
        has_suppressions=inputs["suppressions"].location is not None,
        experiment_has_customer_id="customer_id" in fields,
        experiment_has_experiment_id="experiment_id" in fields,
        experiment_has_assigned_at="assigned_at" in fields,
        experiment_has_converted="converted" in fields,
        experiment_has_revenue="revenue" in fields,
        experiment_has_probability="probability" in fields,
        customers_has_contactable="contactable" in customers.fields,
        is_experiment_joinable=is_joinable,
        # A sent list's features come from the event log, so the experiment's must too.
        can_train_on_sent_lists=not experiment.features and (is_joinable or not has_experiment),
        experiment_awaits_log=is_joinable and not fields & OUTCOME_FIELDS,
        events_has_anonymous_id="anonymous_id" in events.fields,
        events_has_event_id="event_id" in events.fields,
        events_has_order_totals=bool(settings.events and settings.events.preset),
        lists_row_numbers=lists_row_numbers,
    )
