"""Drafts `uplift_events`."""

import re
from collections import defaultdict

from persuadable.config.inputs import EVENT_TYPES
from persuadable.drafting.columns import (
    MAX_LABELS,
    Column,
    find_column,
    find_customer_id,
    find_time,
    split_words,
)
from persuadable.drafting.draft import Choice, Draft, format_samples
from persuadable.ingest.presets import PRESETS
from persuadable.ingest.presets.paths import Export
from persuadable.sql import quote_identifier
from persuadable.text import normalise_name

# Columns that only that vendor's export has together.
PRESET_COLUMNS = [
    ("ga4", ("user_pseudo_id", "event_timestamp")),
    ("snowplow", ("collector_tstamp",)),
    ("snowplow", ("derived_tstamp",)),
    ("segment", ("anonymous_id", "received_at", "timestamp")),
]
# The first pattern that a name matches gives its type.
EVENT_NAMES = {
    "refund": r"refund|^return(ed)?$|order returned",
    "other": r"remove|cancel|fail|abandon|wish|view\w* (cart|basket)|(cart|basket) view",
    "purchase": r"purchas|^(buy|bought|order|ordered|transaction|sale)$"
    r"|(order|checkout) (complet|placed|success)|(completed?|placed?) (order|checkout)",
    "checkout": r"check ?out",
    "add_to_cart": r"cart|basket|product added",
    "search": r"search",
    "product_view": r"^(view|pv)$|view\w* ?(item|product)|(item|product) ?view",
}
ID_SUFFIX = "( ?(id|no|nr|number|num|ref|code))?$"
OPTIONAL_COLUMNS = {
    "order_id": f"^(order|invoice|transaction|receipt){ID_SUFFIX}",
    "product_id": f"^(product|item|sku|stock|article){ID_SUFFIX}",
    "event_id": r"^(event|message|insert) ?id$",
    "anonymous_id": r"^(anonymous|anon|cookie|device|visitor) ?id$",
    "device": r"^(device|device type|device category|platform)$",
    "channel": r"^(channel|medium|utm medium)$",
}


def _classify_event(label: str) -> str:
    words = split_words(label)
    return next((kind for kind, name in EVENT_NAMES.items() if re.search(name, words)), "other")


def find_event_type(columns: list[Column]) -> Column | None:
    labels = [c for c in columns if c.distinct_count <= 10 * MAX_LABELS and c.can_be_id]
    named = find_column(labels, r"^(event|action|activity|behaviou?r)( ?(type|name))?$")
    by_values = (c for c in labels if len(set(map(_classify_event, c.labels)) - {"other"}) > 1)
    return named or next((each for each in by_values if each.distinct_count < 30), None)


def draft_preset(export: Export) -> Draft | None:
    matches = (name for name, keys in PRESET_COLUMNS if all(map(export.table.find_column, keys)))
    if not (name := next(matches, None)):
        return None
    origins = PRESETS[name].map_columns(export)
    mapped = [
        f"{key} to {origin}"
        for key in ("customer_id", "anonymous_id", "occurred_at")
        if isinstance(origin := origins[key], str)
    ]
    return Draft("events", settings={"preset": Choice(name, True, f"maps {', '.join(mapped)}")})


def _choose_event_types(draft: Draft, column: Column) -> None:
    standard_names, names = set(map(normalise_name, EVENT_TYPES)), defaultdict(list)
    for label in column.labels:
        if normalise_name(label) not in standard_names:
            names[_classify_event(label)].append(label)
    others = f"of no type: {format_samples(names.pop('other', []), 8)}"
    if names:
        draft.settings["event_types"] = Choice(dict(names), True, others)
    if "purchase" not in map(_classify_event, column.labels):
        draft.open_settings["event_types"] = f"which event is a purchase; {others}"


def _choose_revenue(draft: Draft, columns: list[Column]) -> Column | None:
    """Returns the column whose sign tells a refund, if there is revenue."""
    numbers = [each for each in draft.list_unmapped(columns) if each.is_number]
    total = find_column(numbers, r"revenue", r"\b(amount|total|sales|gmv|value|spend)\b")
    price, quantity = (find_column(numbers, name) for name in ("price", r"^(quantity|qty|units)$"))
    if price and quantity and not total:
        sql = " * ".join(quote_identifier(each.name) for each in (quantity, price))
        draft.columns["revenue"] = Choice({"sql": sql}, True, "no column holds a total")
        return quantity
    draft.map_column("revenue", total or price)
    return total or price


def draft_events(columns: list[Column]) -> Draft:
    draft = Draft("events")
    draft.map_column("customer_id", find_customer_id(columns))
    time = find_time(columns, r"occur|event|order|invoice|purchas|^time", r"ship|deliver|receiv")
    draft.map_column("occurred_at", time)
    draft.map_column("event_type", event_type := find_event_type(draft.list_unmapped(columns)))
    for key, pattern in OPTIONAL_COLUMNS.items():
        draft.map_column(key, find_column(draft.list_unmapped(columns), pattern))
    draft.map_column("loaded_at", find_column((c for c in columns if c.is_time), "load|ingest"))
    amount = _choose_revenue(draft, columns)
    if event_type:
        _choose_event_types(draft, event_type)
    elif amount and amount.has_negatives:
        sql = f"case when {quote_identifier(amount.name)} < 0 then 'refund' else 'purchase' end"
        draft.columns["event_type"] = Choice({"sql": sql}, True, "the rows are orders and returns")
    elif amount or "order_id" in draft.columns:
        draft.columns["event_type"] = Choice({"sql": "'purchase'"}, True, "the rows are orders")
    else:
        draft.columns["event_type"] = Choice({"sql": "'page_view'"}, True, "no row is an order")
    if not draft.columns.keys() & {"customer_id", "anonymous_id"}:
        draft.open_columns["customer_id"] = "the column that identifies a customer"
    if not time:
        draft.open_columns["occurred_at"] = "the column with the time of the event"
    return draft
