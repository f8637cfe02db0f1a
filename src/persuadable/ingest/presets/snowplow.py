"""Snowplow's events table, from any loader that keeps entities in it."""

from persuadable.config.inputs import Column
from persuadable.ingest.presets.paths import Export, Preset

VENDOR = "com_snowplowanalytics_snowplow"
ACTION_TYPE = f"unstruct_event_{VENDOR}_ecommerce_snowplow_ecommerce_action_1.type"
TRANSACTION, REFUND, PRODUCT = (
    f"contexts_{VENDOR}_ecommerce_{name}_1[1]" for name in ("transaction", "refund", "product")
)
REVENUE_PATHS = (f"{REFUND}.refund_amount", f"{TRANSACTION}.revenue", "tr_total_base", "tr_total")


def _map_columns(export: Export) -> dict[str, Column | None]:
    return {
        "customer_id": export.map_field("user_id"),
        # The web cookie, or the mobile trackers' installation id.
        "anonymous_id": export.map_field(
            "domain_userid", f"contexts_{VENDOR}_client_session_1[1].user_id"
        ),
        "occurred_at": export.map_field("derived_tstamp", "collector_tstamp"),
        "event_type": export.map_field(ACTION_TYPE, "se_action", "event_name", "event"),
        "event_id": export.map_field("event_id"),
        "order_id": export.map_field(
            f"{REFUND}.transaction_id", f"{TRANSACTION}.transaction_id", "tr_orderid"
        ),
        "loaded_at": export.map_field("load_tstamp"),
        "revenue": export.map_field(*REVENUE_PATHS),
        "device": export.map_field(
            "contexts_nl_basjes_yauaa_context_1[1].device_class", "dvce_type", "platform"
        ),
        "channel": export.map_field("mkt_medium", "refr_medium"),
        "product_id": export.map_field(f"{PRODUCT}.id", "ti_sku"),
    }


def _check_purchases(export: Export) -> None:
    name, action, revenue = (
        export.select(*paths) or "cast(null as varchar)"
        for paths in (["event_name"], [ACTION_TYPE], REVENUE_PATHS)
    )
    export.require_readable(
        f"{name} = 'snowplow_ecommerce_action' and coalesce({action} = 'transaction', true)",
        f"{revenue} is null or {action} is null",
        "e-commerce events that may be purchases lack their action or transaction entity. The "
        "Redshift and Postgres loaders keep entities in tables of their own. Join those, and map "
        "columns.event_type, order_id and revenue.",
    )


PRESET = Preset(
    ("event_id", "collector_tstamp", "derived_tstamp", "domain_userid", "event_name"),
    _map_columns,
    _check_purchases,
)
