"""The event type of each event name, by the standard, a vendor's preset or the settings."""

from persuadable.config.inputs import EVENT_TYPES, NON_VISIT
from persuadable.config.settings import Settings
from persuadable.text import normalise_name

PRESET_EVENT_TYPES = {
    "ga4": {
        "product_view": ["view_item"],
        "search": ["view_search_results"],
        "checkout": ["begin_checkout"],
        "purchase": ["in_app_purchase"],
        "refund": ["app_store_refund"],
        NON_VISIT: [
            *("notification_receive", "notification_dismiss"),
            *("app_remove", "app_update", "app_clear_data", "os_update"),
        ],
    },
    "snowplow": {
        "search": ["site_search"],
        "checkout": ["checkout_step"],
        "purchase": ["transaction"],
    },
    "segment": {
        "product_view": ["product_viewed"],
        "search": ["products_searched"],
        "add_to_cart": ["product_added"],
        "checkout": ["checkout_started"],
        "purchase": ["order_completed", "completed_order"],
        "refund": ["order_refunded", "refunded_order", "order_cancelled", "order_canceled"],
        NON_VISIT: [
            *("identify", "alias", "group", "audience_entered", "audience_exited"),
            *("email_sent", "email_delivered", "email_opened", "email_link_clicked"),
            *("email_bounced", "email_marked_as_spam", "unsubscribed"),
            *("push_notification_received", "push_notification_bounced"),
            "application_uninstalled",
        ],
    },
}


def list_event_names(settings: Settings) -> dict[str, str]:
    """The event type of each normalised event name.

    `uplift_events.event_types` overrides the preset, which overrides the standard names.
    """
    mappings = [{name: [name] for name in EVENT_TYPES}]
    if spec := settings.events:
        mappings += [PRESET_EVENT_TYPES.get(spec.preset or "", {}), spec.event_types]
    return {
        normalise_name(name): event_type
        for mapping in mappings
        for event_type, names in mapping.items()
        for name in names
    }
