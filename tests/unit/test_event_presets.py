"""Vendor exports load with no setting but `preset`."""

import pandas as pd
import pytest
from input_loading import create_loader, load_rows, select_rows
from vendor_exports import (
    ACTION,
    COOKIE,
    EXPORTS,
    GA4,
    SEGMENT,
    SNOWPLOW_ECOMMERCE,
    TIMESTAMPS,
    TRANSACTION,
    make_parameter,
    write_export,
)

from persuadable.config.event_names import list_event_names
from persuadable.config.parsing import parse_settings
from persuadable.errors import InputError
from persuadable.ingest.summary import summarise_inputs
from persuadable.text import normalise_name


def load_export(directory, preset, rows, select, **keys):
    spec = {"file": write_export(directory, "jsonl", rows).name, "preset": preset, **keys}
    return load_rows(directory, "events", spec, select)


@pytest.mark.parametrize(("preset", "layout"), EXPORTS)
def test_preset_maps_columns_and_event_names(tmp_path, preset, layout):
    spec = {"file": write_export(tmp_path, *EXPORTS[preset, layout]).name, "preset": preset}
    loader = create_loader(tmp_path, events=spec, timezone="Asia/Tokyo")
    assert summarise_inputs(loader.settings, loader.load_all()).events_has_order_totals
    columns = "raw_customer_id, anonymous_id, channel, occurred_at, unreadable"
    assert select_rows(loader, "events", columns) == [
        (customer_id, COOKIE, "email", pd.Timestamp(time), None)
        for customer_id, time in zip([None, "a", "a"], TIMESTAMPS, strict=True)
    ]
    event_types = list_event_names(loader.settings)
    rows = select_rows(loader, "events", "event_name, order_id, revenue")
    assert [(event_types[normalise_name(name)], *order) for name, *order in rows] == [
        ("product_view", None, None),
        *[("purchase", "o1", 30)] * 2,
    ]


def test_column_mapping_keeps_the_cookie_a_customer(tmp_path):
    columns = {"customer_id": {"sql": "coalesce(user_id, user_pseudo_id)"}}
    rows = GA4 | {"user_id": [None, "a", "a"]}
    actual = load_export(tmp_path, "ga4", rows, "raw_customer_id", columns=columns)
    assert actual == [(COOKIE,), ("a",), ("a",)]


def test_event_types_override_the_preset():
    spec = {"file": "a.jsonl", "preset": "ga4", "event_types": {"search": "View Item"}}
    event_types = list_event_names(parse_settings({"events": spec}))
    assert event_types["viewitem"] == "search"
    assert event_types["begincheckout"] == "checkout"
    assert event_types["addtocart"] == "add_to_cart"


def test_ga4_channel_is_the_visits_own(tmp_path):
    rows = GA4 | {
        "traffic_source": [{"medium": "email"}] * 3,
        "session_traffic_source_last_click": [{"manual_campaign": {"medium": "email"}}] * 3,
        "collected_traffic_source": [{"manual_medium": "email"}, {"gclid": "abc"}, None],
    }
    assert load_export(tmp_path, "ga4", rows, "channel") == [("email",), ("paid",), ("direct",)]


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize(
    ("yen_count", "dollar_count", "expected"),
    [(3, 0, [9_000] * 3), (1, 1, [60, 60]), (19, 1, [9_000] * 20)],
)
def test_ga4_revenue_has_one_currency(tmp_path, has_names, yen_count, dollar_count, expected):
    rows = [
        {
            "user_pseudo_id": "a",
            "event_timestamp": GA4["event_timestamp"][0],
            "event_name": "purchase",
            "event_params": [make_parameter("currency" if has_names else "other", currency)],
            "ecommerce": {"purchase_revenue": amount, "purchase_revenue_in_usd": 60},
        }
        for currency, amount in [("JPY", 9_000)] * yen_count + [("USD", 60)] * dollar_count
    ]
    assert [amount for (amount,) in load_export(tmp_path, "ga4", rows, "revenue")] == expected


def test_ga4_daily_file_replaces_its_intraday_file(tmp_path):
    for stem in ("events_20250106", "events_intraday_20250106", "events_intraday_20250107"):
        write_export(tmp_path, "parquet", GA4 | {"user_id": stem}, stem)
    rows = load_rows(tmp_path, "events", {"file": "*.parquet", "preset": "ga4"}, "raw_customer_id")
    assert rows == [("events_20250106",)] * 3 + [("events_intraday_20250107",)] * 3


def test_column_that_later_files_gained_is_null_in_earlier_ones(tmp_path):
    write_export(tmp_path, "parquet", GA4, "1")
    write_export(tmp_path, *EXPORTS["ga4", "collected source"], "2")
    rows = load_rows(tmp_path, "events", {"file": "*.parquet", "preset": "ga4"}, "channel")
    assert rows == [("direct",)] * 3 + [("email",)] * 3


def test_segment_pages_join_the_tracks(tmp_path):
    write_export(tmp_path, *EXPORTS["segment", "warehouse"], "tracks")
    page = {"id": ["p1"], "anonymous_id": COOKIE, "timestamp": TIMESTAMPS[0], "path": "/hats"}
    write_export(tmp_path, "csv", page, "pages")
    rows = load_rows(tmp_path, "events", {"file": "*.csv", "preset": "segment"}, "event_name")
    assert rows[:2] == [("page",), ("product_viewed",)]


@pytest.mark.parametrize(
    ("preset", "columns", "message"),
    [
        ("snowplow", SNOWPLOW_ECOMMERCE | {ACTION: None}, "3 of 3 e-commerce events .* Redshift"),
        ("snowplow", SNOWPLOW_ECOMMERCE | {TRANSACTION: None}, "2 of 2 e-commerce events"),
        ("segment", SEGMENT | {"properties": "{'revenue': 1}"}, '"properties" that is not JSON'),
        ("ga4", GA4 | {"ecommerce": "{purchase_revenue=1}"}, '"ecommerce" that is not JSON'),
    ],
)
def test_unreadable_purchases_stop_the_load(tmp_path, preset, columns, message):
    with pytest.raises(InputError, match=message):
        load_export(tmp_path, preset, columns, "*")
