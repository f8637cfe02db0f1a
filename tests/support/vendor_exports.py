"""One visitor in each vendor's export layouts, written from the vendors' published schemas.

They view a product while logged out, log in, and order for 30, which a reload reports twice.
"""

import json
import re

import pandas as pd

TIMESTAMPS = ["2025-01-06 10:00:00", "2025-01-06 10:01:00", "2025-01-06 10:02:00"]
USER_IDS, COOKIE = ["undefined", "a", "a"], "1234567890.1767225601"
PREFIX = "com_snowplowanalytics_snowplow"
ACTION = f"unstruct_event_{PREFIX}_ecommerce_snowplow_ecommerce_action_1"
TRANSACTION, REFUND = (f"contexts_{PREFIX}_ecommerce_{n}_1" for n in ("transaction", "refund"))
SNOWPLOW = {
    "event_id": ["e1", "e2", "e3"],
    "user_id": USER_IDS,
    "domain_userid": COOKIE,
    "derived_tstamp": TIMESTAMPS,
    "collector_tstamp": TIMESTAMPS,
    "mkt_medium": None,
    "refr_medium": "email",
}
SNOWPLOW_ECOMMERCE = SNOWPLOW | {
    "platform": "mob",
    "domain_userid": None,
    "event_name": "snowplow_ecommerce_action",
    ACTION: [{"type": action} for action in ("product_view", "transaction", "transaction")],
    TRANSACTION: [None, *[[{"transaction_id": "o1", "revenue": 30}]] * 2],
    f"contexts_{PREFIX}_client_session_1": [[{"user_id": COOKIE, "session_index": 1}]] * 3,
}
GA4 = {
    "user_id": USER_IDS,
    "user_pseudo_id": COOKIE,
    "event_timestamp": [pd.Timestamp(time).value // 1_000 for time in TIMESTAMPS],
    "event_name": ["view_item", "purchase", "purchase"],
    "traffic_source": [{"medium": "cpc"}] * 3,
    "ecommerce": [None, *[{"transaction_id": "o1", "purchase_revenue": 30}] * 2],
}
SEGMENT = {
    "messageId": ["e1", "e2", "e3"],
    "userId": USER_IDS,
    "anonymousId": COOKIE,
    "timestamp": [time.replace(" ", "T") + ".000Z" for time in TIMESTAMPS],
    "type": "track",
    "event": ["Product Viewed", "Order Completed", "Order Completed"],
    "context": [{"campaign": {"medium": "email"}}] * 3,
    "properties": [
        {"product_id": "p", "name": "Hat", "Name": "hat"},
        {"order_id": "o1", "revenue": 30.0},
        {"order_id": "o1", "revenue": "30.00"},
    ],
}


def make_parameter(key, value):
    return {"key": key, "value": {"string_value": value, "int_value": None}}


def to_json_text(columns):
    """Nested values as JSON text, with the mobile session's key as its schema spells it."""

    def encode(value):
        is_nested = isinstance(value, dict | list)
        return json.dumps(value).replace('"user_id"', '"userId"') if is_nested else value

    return {
        name: list(map(encode, values)) if isinstance(values, list) else values
        for name, values in columns.items()
    }


def split_by_version(columns):
    """The older BigQuery loader has a column for each minor version of a schema."""
    versioned = {re.sub(r"_1$", "_1_0_0", name): values for name, values in columns.items()}
    first, *others = versioned[f"{ACTION}_0_0"]
    return versioned | {f"{ACTION}_0_0": [first, None, None], f"{ACTION}_0_1": [None, *others]}


# By preset and layout: the file's suffix, and its columns.
EXPORTS = {
    ("snowplow", "structured events"): (
        "csv",
        SNOWPLOW
        | {
            "event_name": ["event", "transaction", "transaction"],
            "se_action": ["product-view", None, None],
            "tr_orderid": [None, "o1", "o1"],
            "tr_total": [None, 30, 30],
        },
    ),
    ("snowplow", "lake"): ("parquet", SNOWPLOW_ECOMMERCE),
    ("snowplow", "bigquery legacy"): ("jsonl", split_by_version(SNOWPLOW_ECOMMERCE)),
    ("snowplow", "json text"): ("csv", to_json_text(split_by_version(SNOWPLOW_ECOMMERCE))),
    ("snowplow", "snowflake"): (
        "parquet",
        {name.upper(): values for name, values in to_json_text(SNOWPLOW_ECOMMERCE).items()},
    ),
    ("segment", "warehouse"): (
        "csv",
        {
            "id": ["e1", "e2", "e3"],
            "user_id": USER_IDS,
            "anonymous_id": COOKIE,
            "timestamp": TIMESTAMPS,
            "received_at": TIMESTAMPS,
            "event": ["product_viewed", "order_completed", "order_completed"],
            "context_campaign_medium": "email",
            "order_id": [None, "o1", "o1"],
            "total": [None, 30, 30],
        },
    ),
    ("segment", "raw"): ("jsonl", SEGMENT),
    ("segment", "json text"): ("csv", to_json_text(SEGMENT)),
    ("ga4", "collected source"): (
        "parquet",
        GA4 | {"collected_traffic_source": [{"manual_medium": "email"}] * 3},
    ),
    ("ga4", "parameters"): (
        "jsonl",
        GA4 | {"event_params": [[make_parameter("medium", "email")]] * 3},
    ),
    ("ga4", "json text"): (
        "csv",
        to_json_text(GA4 | {"event_params": [[make_parameter("medium", "email")]] * 3}),
    ),
}


def write_export(directory, suffix, columns, stem="a"):
    """`columns` may also be a list of rows."""
    path, rows = directory / f"{stem}.{suffix}", pd.DataFrame(columns)
    match suffix:
        case "csv":
            rows.to_csv(path, index=False)
        case "parquet":
            rows.to_parquet(path)
        case "jsonl":
            rows.to_json(path, orient="records", lines=True)
    return path
