"""Stores the list that the simulated shop has already sent, as an earlier build would have."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.config.demo import DEMO_CONTACT_COST, DEMO_DATASET, DEMO_VALUE
from persuadable.demo.programme import CART_WEEKS, MAILED_SHARE, SENT_LIST_ID, Send, draw_sent_list
from persuadable.demo.shop import (
    CustomerType,
    Traits,
    count_orders_and_carts,
    draw_customers,
    simulate_week,
)
from persuadable.operations.workspace import Workspace
from persuadable.store.backup import delete_erased_rows
from persuadable.store.releases import Confirmation, record_confirmation
from persuadable.store.state import TABLES, append_rows, get_table_name, read_table

CAMPAIGN = "promotion"


def _describe_list(send: Send) -> pa.Table:
    """Its promise is the true expected uplift, which a calibrated model would have given."""
    contact_count, uplift = send.is_contacted.sum(), (send.is_contacted * send.uplift).sum()
    row = {
        "as_of": send.sent_at,
        "campaign": CAMPAIGN,
        "release_id": SENT_LIST_ID,
        "score_count": len(send.is_assigned),
        "contact_count": contact_count,
        "held_back_count": send.is_assigned.sum() - contact_count,
        "outcome": "converted",
        "value": DEMO_VALUE,
        "cost": DEMO_CONTACT_COST * contact_count,
        "promised_outcome": uplift,
        "promised_profit": DEMO_VALUE * uplift - DEMO_CONTACT_COST * contact_count,
    }
    return pa.Table.from_pylist([row], TABLES["lists"])


def _list_entries(traits: Traits, send: Send) -> pa.Table:
    rows, is_drawn = send.to_table(traits), send.is_drawn[send.is_assigned]
    constants = {"target_arm": send.arm, "coupon_cost": 0, "value": DEMO_VALUE, "harm_cost": 0}
    return pa.table(
        {name: pa.repeat(value, len(rows)) for name, value in constants.items()}
        | {
            "release_id": rows["experiment_id"],
            "customer_id": rows["customer_id"],
            "arm": rows["arm"],
            "probability": np.where(is_drawn, MAILED_SHARE, 1 - MAILED_SHARE),
            "contact_cost": DEMO_CONTACT_COST * is_drawn,
        }
    )


def record_sent_list(workspace: Workspace, size: int, types: list[CustomerType]) -> None:
    """Replaces the list of a demo of another `size`."""
    warehouse = workspace.warehouse
    lists = read_table(warehouse, "lists").filter(pc.field("release_id") == SENT_LIST_ID)
    if lists["score_count"].to_pylist() == [size]:
        return
    traits = draw_customers(size, types)
    carts = [count_orders_and_carts(traits, simulate_week(traits, week))[1] for week in CART_WEEKS]
    send = draw_sent_list(traits, np.sum(carts, axis=0))
    with workspace.update_state():
        for name in ("lists", "contacts", "sendings"):
            warehouse.delete(get_table_name(name), f"release_id = '{SENT_LIST_ID}'")
        append_rows(warehouse, "contacts", DEMO_DATASET, _list_entries(traits, send))
        delete_erased_rows(warehouse)
        confirmation = Confirmation(SENT_LIST_ID, send.sent_at, DEMO_DATASET, CAMPAIGN)
        record_confirmation(warehouse, confirmation)
        append_rows(warehouse, "lists", DEMO_DATASET, _describe_list(send))
