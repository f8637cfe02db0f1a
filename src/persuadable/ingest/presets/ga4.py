"""Google Analytics 4, as exported to BigQuery."""

import re

from persuadable.config.inputs import Column
from persuadable.ingest.presets.paths import Export, Preset, build_coalesce, to_column
from persuadable.logs import log_info
from persuadable.sql import quote_identifier, quote_literal

PARAMETERS_STRUCTURE = '[{"key": "VARCHAR", "value": {"string_value": "VARCHAR"}}]'
# Revenue is in the currency that has this share of the purchases, or else in US dollars.
MIN_MAIN_CURRENCY_SHARE = 0.9


def _select_parameter(export: Export, key: str) -> str | None:
    if (column := export.table.find_column("event_params")) is None:
        return None
    parameters = quote_identifier(column)
    if export.is_text(column):
        parameters = f"json_transform(try_cast({parameters} as json), '{PARAMETERS_STRUCTURE}')"
    value = f"list_filter({parameters}, lambda each: each.key = '{key}')[1].value.string_value"
    return f"cast({value} as varchar)" if export.get_type(value) else None


def _select_channel(export: Export) -> str | None:
    """`traffic_source` is not used, because it holds the user's first visit."""
    click_id = build_coalesce(
        export.select("collected_traffic_source.gclid", "collected_traffic_source.dclid"),
        _select_parameter(export, "gclid"),
    )
    collected = export.select("collected_traffic_source.manual_medium")
    # It credits a direct visit to the campaign before it, so it is only a substitute.
    last_click = export.select(
        "session_traffic_source_last_click.cross_channel_campaign.medium",
        "session_traffic_source_last_click.manual_campaign.medium",
    )
    medium = build_coalesce(
        click_id and f"case when {click_id} is not null then 'paid' end",
        collected,
        _select_parameter(export, "medium"),
        None if collected else last_click,
    )
    return medium and f"coalesce(nullif({medium}, '(none)'), 'direct')"


def _select_revenue(export: Export) -> str | None:
    local = export.select("ecommerce.purchase_revenue", "ecommerce.refund_value")
    dollars = export.select("ecommerce.purchase_revenue_in_usd", "ecommerce.refund_value_in_usd")
    if not (local and dollars):
        return local or dollars
    local, dollars = (f"try_cast({amount} as double)" for amount in (local, dollars))
    rate = f"{local} / nullif({dollars}, 0)"
    # Without its name, a currency is known by the magnitude of its exchange rate.
    currency = build_coalesce(
        _select_parameter(export, "currency"),
        f"cast(round(log2(nullif(abs({rate}), 0))) as varchar)",
    )
    currencies = export.warehouse.read_arrow(
        f"select {currency} as currency, median({rate}) as rate, "
        f"count(*) / sum(count(*)) over () as share from {export.table.sql} where {rate} > 0 "
        "group by all order by share desc"
    ).to_pylist()
    if len(currencies) < 2:
        return local
    main = currencies[0]
    if main["share"] < MIN_MAIN_CURRENCY_SHARE:
        log_info("The GA4 export has several currencies, so revenue is in US dollars.")
        return f"coalesce({dollars}, {local})"
    is_other_currency = f"{currency} <> {quote_literal(main['currency'])}"
    return f"case when {is_other_currency} then {dollars} * {main['rate']:.3g} else {local} end"


def _map_columns(export: Export) -> dict[str, Column | None]:
    return {
        "customer_id": export.map_field("user_id"),
        "anonymous_id": export.map_field("user_pseudo_id"),
        "occurred_at": export.map_field("event_timestamp"),
        "event_type": export.map_field("event_name"),
        "order_id": export.map_field("ecommerce.transaction_id"),
        "revenue": to_column(_select_revenue(export)),
        "device": export.map_field("device.category"),
        "channel": to_column(_select_channel(export)),
        "product_id": export.map_field("items[1].item_id"),
    }


def _check_purchases(export: Export) -> None:
    export.require_valid_json(f"{export.select('event_name') or 'null'} = 'purchase'", "ecommerce")


def _drop_superseded_intraday_files(files: list[str]) -> list[str]:
    """A day's final table replaces its streaming table."""
    final_days = {day for file in files for day in re.findall(r"events_(\d{8})", file)}
    return [file for file in files if not final_days & set(re.findall(r"intraday_(\d{8})", file))]


PRESET = Preset(
    ("event_timestamp", "event_name", "user_pseudo_id"),
    _map_columns,
    _check_purchases,
    _drop_superseded_intraday_files,
)
