"""Segment's raw messages, or its warehouse tables."""

from persuadable.config.inputs import Column
from persuadable.ingest.presets.paths import Export, Preset, build_coalesce, to_column

NAME_PATHS = ("event", "event_text", "type")


def _select_event_name(export: Export) -> str | None:
    """The warehouse table `pages` has no name or type."""
    address = export.select("path", "url")
    return build_coalesce(
        export.select(*NAME_PATHS), address and f"case when {address} is not null then 'page' end"
    )


def _map_columns(export: Export) -> dict[str, Column | None]:
    return {
        "customer_id": export.map_field("user_id"),
        "anonymous_id": export.map_field("anonymous_id", "previous_id"),
        "occurred_at": export.map_field("timestamp", "sent_at", "received_at"),
        "event_type": to_column(_select_event_name(export)),
        "event_id": export.map_field("id", "message_id"),
        "order_id": export.map_field("order_id", "properties.order_id"),
        "loaded_at": export.map_field("received_at"),
        "revenue": export.map_field("revenue", "properties.revenue", "total", "properties.total"),
        "device": export.map_field("context.device.type"),
        "channel": export.map_field("context.campaign.medium"),
        "product_id": export.map_field("product_id", "properties.product_id"),
    }


def _check_purchases(export: Export) -> None:
    name = export.select(*NAME_PATHS) or "null"
    export.require_valid_json(f"{name} ilike 'order_completed'", "properties")


PRESET = Preset(
    ("user_id", "anonymous_id", "timestamp", "received_at", "event"), _map_columns, _check_purchases
)
