"""From a vendor's export to sessions, with no setting but `preset`."""

import pandas as pd
import pytest
from dbt_project import DbtProject
from project_tables import NonUtcProject, build_table, read_table
from vendor_exports import ACTION, EXPORTS, REFUND, SNOWPLOW_ECOMMERCE, TIMESTAMPS, write_export


def build_sessions(directory, preset, suffix, columns):
    spec = {"file": write_export(directory, suffix, columns), "preset": preset}
    project = NonUtcProject(directory, events=spec, timezone="Asia/Tokyo")
    return build_table(project, "uplift_sessions")


def make_message(customer_id, hour, event, **properties):
    time = f"2025-01-06T{hour:02}:00:00Z"
    message = {"userId": customer_id, "timestamp": time, "properties": properties}
    return message | ({"type": event} if event == "identify" else {"type": "track", "event": event})


@pytest.mark.parametrize(
    "key", [("snowplow", "json text"), ("segment", "raw"), ("ga4", "parameters")]
)
def test_vendor_export_needs_only_its_preset(tmp_path, key):
    (session,) = build_sessions(tmp_path, key[0], *EXPORTS[key]).itertuples()
    assert (session.customer_id, session.entry_channel) == ("a", "email")
    assert session.started_at == pd.Timestamp(TIMESTAMPS[0])
    assert (session.product_view_count, session.order_count, session.revenue) == (1, 1, 30)


def test_snowplow_refund_takes_back_its_amount(tmp_path):
    columns = SNOWPLOW_ECOMMERCE | {
        ACTION: [{"type": action} for action in ("product_view", "transaction", "refund")],
        REFUND: [None, None, [{"transaction_id": "o1", "refund_amount": 12.5}]],
    }
    assert build_sessions(tmp_path, "snowplow", "parquet", columns).revenue.tolist() == [17.5]


def test_segment_refunds_take_back_at_most_the_order(tmp_path):
    refunds = {
        "by total": [("Order Refunded", {"total": 105})],
        "by id": [("Order Refunded", {})],
        "cancelled": [("Order Cancelled", {"total": 105}), ("Order Refunded", {})],
        "partial": [("Order Refunded", {"total": 30})],
        "partial, then the rest": [("Order Refunded", {"total": 30}), ("Order Refunded", {})],
    }
    rows = []
    for name, events in refunds.items():
        rows.append(make_message(name, 1, "Order Completed", order_id=name, revenue=100, total=105))
        for hour, (event, amounts) in enumerate(events, start=5):
            rows.append(make_message(name, hour, event, order_id=name, **amounts))
    revenue = (
        build_sessions(tmp_path, "segment", "jsonl", rows).groupby("customer_id").revenue.sum()
    )
    assert revenue.to_dict() == dict.fromkeys(refunds, 0) | {"partial": 70}


def test_segment_identify_links_but_neither_it_nor_a_delivery_is_a_visit(tmp_path):
    rows = [
        make_message(None, 1, "Product Viewed") | {"anonymousId": "cookie"},
        make_message("a", 3, "identify") | {"anonymousId": "cookie"},
        make_message("a", 5, "Email Delivered"),
        make_message("b", 7, "Product Viewed"),
    ]
    sessions = build_sessions(tmp_path, "segment", "jsonl", rows).sort_values("customer_id")
    assert sessions[["customer_id", "event_count"]].to_numpy().tolist() == [["a", 1], ["b", 1]]


def test_imported_history_gets_a_warning_whose_advice_works(tmp_path):
    rows = [make_message("a", 1, "Product Viewed") | {"receivedAt": "2025-03-01T00:00:00Z"}]
    spec = {"file": write_export(tmp_path, "jsonl", rows), "preset": "segment"}
    project = DbtProject(tmp_path, events=spec)
    checks = build_table(project, "int_uplift__event_checks").set_index("subject")
    assert checks.status["loaded_at"] == "warn"
    assert 'columns.loaded_at to {sql: "null"}' in checks.finding["loaded_at"]
    project.build_models(
        "uplift_features", events=spec | {"columns": {"loaded_at": {"sql": "null"}}}
    )
    assert read_table(project, "uplift_features").events_7d.tolist() == [1]
