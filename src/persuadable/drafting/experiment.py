"""Drafts `uplift_experiment`. It never chooses features, or takes the observed split as planned."""

import re

from persuadable.drafting.columns import (
    PAST_WORDS,
    SAMPLE_TABLE,
    Column,
    find_column,
    find_columns,
    find_customer_id,
    find_time,
    split_words,
)
from persuadable.drafting.draft import Choice, Draft, format_samples
from persuadable.experiment.arms import BOOLEAN_SYNONYMS, MAX_ARMS
from persuadable.ingest import casts
from persuadable.sql import quote_identifier
from persuadable.text import format_names
from persuadable.warehouse.duckdb import DuckDBWarehouse

CONTROL_LABEL = (
    r"\b(control|ctrl|ctl|hold ?out|held ?out|untreated|baseline|placebo)\b"
    r"|^(no|not|without) (e ?mail|mail|offer|contact|treat|send|sent|coupon|discount|promo|sms)"
)
# The evidence that a name gives of an arm. A label of control gives 2 more.
ARM_NAMES = {
    3: r"\b(arm|variant|variation|treatment|treated|control|hold ?out|assignment)\b"
    r"|\b(test|ab|experiment|exp) ?(group|cell|bucket)\b",
    2: r"^(group|cell|bucket|version|condition|test|ab|ab test)$"
    r"|^((is|was|got) )?(e ?mailed|mailed|contacted|exposed|targeted)$",
    1: r"\b(segment|group|campaign|offer|promo|promotion|coupon|cohort|split)\b",
}
MIN_ARM_EVIDENCE = 2
MAX_LISTED_COLUMNS = 12


def _list_control_labels(column: Column) -> list[str]:
    return [label for label in column.labels if re.search(CONTROL_LABEL, split_words(label))]


def weigh_arm(column: Column) -> int:
    if not 2 <= column.distinct_count <= MAX_ARMS or column.is_time:
        return 0
    by_name = next((weight for weight, name in ARM_NAMES.items() if column.has_name(name)), 0)
    return by_name + 2 * bool(_list_control_labels(column))


def _choose_control(draft: Draft, arm: Column) -> None:
    labels = _list_control_labels(arm)
    if arm.is_binary:
        flags = BOOLEAN_SYNONYMS[arm.has_name(CONTROL_LABEL)]
        labels = [label for label in arm.labels if label.lower() in flags]
    arms = f"the arms are {format_samples(arm.labels, MAX_LISTED_COLUMNS)}"
    if len(labels) == 1:
        draft.settings["control"] = Choice(labels[0], labels[0].lower() != "control", arms)
    else:
        draft.open_settings["control"] = f"the arm that was not contacted; {arms}"


def _is_zero_unless(warehouse: DuckDBWarehouse, amount: Column, converted: Column) -> bool:
    value, flag = (
        casts.build_number_cast(casts.build_trim(quote_identifier(each.name)), "VARCHAR", ".")
        for each in (amount, converted)
    )
    query = f"select avg((({value}) > 0)::int) as share from {SAMPLE_TABLE} where ({flag}) = 0"
    return (warehouse.read_value(query, "share") or 0) < 0.01


def _choose_outcomes(warehouse: DuckDBWarehouse, draft: Draft, columns: list[Column]) -> None:
    columns = [each for each in draft.list_unmapped(columns) if not each.has_name(PAST_WORDS)]
    flags = [each for each in columns if each.is_binary]
    matches = find_columns(
        flags,
        r"^converted$",
        r"conver",
        r"purchas|bought|\bbuy|\border|\bsale\b",
        r"respon|success|redeem|renew|subscribed|^(outcome|target|label|y)$",
    )
    converted = matches[0] if len(matches) == 1 else None
    draft.map_column("converted", converted)
    amounts = find_columns(
        (each for each in columns if each.is_number and not each.is_binary),
        r"^revenue$",
        r"\b(revenue|spend|spent|sales|amount|gmv|(order|basket|purchase) (value|total))\b",
    )
    # An amount that non-buyers have too was known before the campaign.
    amounts = [a for a in amounts if not converted or _is_zero_unless(warehouse, a, converted)]
    draft.map_column("revenue", amounts[0] if len(amounts) == 1 else None)
    if not converted and "revenue" not in draft.columns:
        names = [each.name for each in matches or flags][:MAX_LISTED_COLUMNS]
        hint = f"one of {format_names(names)}" if names else "a yes/no column, or add uplift_events"
        draft.open_columns["converted"] = f"the outcome; {hint}"


def draft_experiment(warehouse: DuckDBWarehouse, columns: list[Column]) -> Draft:
    draft, arm = Draft("experiment"), max(columns, key=weigh_arm)
    if weigh_arm(arm) >= MIN_ARM_EVIDENCE:
        draft.map_column("arm", arm)
        _choose_control(draft, arm)
    else:
        draft.open_columns["arm"] = "the column that says who was contacted"
    customer_id = find_customer_id(draft.list_unmapped(columns))
    draft.map_column("customer_id", customer_id)
    time = find_time(
        columns, r"assign|sen[dt]|expos|enrol|mail", r"conver|purchas|order|\bend|open"
    )
    draft.map_column("assigned_at", time)
    # With each customer in one row, the sends can as well be one experiment.
    if customer_id and customer_id.value_count > 1.1 * customer_id.distinct_count:
        names = r"^(experiment|campaign|test|send|mailing|wave)( ?(id|name|code|key))?$"
        draft.map_column("experiment_id", find_column(draft.list_unmapped(columns), names))
    _choose_outcomes(warehouse, draft, columns)
    if unmapped := [each.name for each in draft.list_unmapped(columns) if not each.is_time]:
        draft.open_settings["features"] = (
            "for a model, the columns that were known before the campaign, such as any of "
            f"{format_names(unmapped[:MAX_LISTED_COLUMNS])}"
        )
    draft.open_settings["split"] = "the planned shares of the arms, if they were not to be equal"
    return draft
