"""Small simulated campaigns, and the settings of the public data sets."""

import numpy as np
import pandas as pd


def make_campaign(size=8_000, seed=0, treated_share=0.5, effect=lambda rows: 0.2 * (rows.keen > 0)):
    """`loyal` drives buying, and by default the e-mail adds 20 points where `keen` is positive."""
    generator = np.random.default_rng(seed)
    rows = pd.DataFrame(generator.normal(size=(size, 3)), columns=["loyal", "keen", "noise"])
    rows.insert(0, "customer_id", [f"c{number}" for number in range(size)])
    is_treated = generator.random(size) < treated_share
    probability = 0.25 + 0.15 * (rows.loyal > 0) + is_treated * effect(rows)
    return rows.assign(
        arm=np.where(is_treated, "email", "control"),
        converted=(generator.random(size) < probability).astype(int),
    )


def make_targeted_campaign(size=8_000):
    """A campaign that went to likely buyers, in the planned proportion."""
    rows = make_campaign(size)
    is_chosen = rows.loyal + np.random.default_rng(1).normal(size=size) > 0
    return rows.assign(arm=np.where(is_chosen, "email", "control"))


def save_input(rows, directory, name="campaign.parquet", **keys):
    """The input setting that reads `rows`."""
    path = directory / name
    rows.to_csv(path, index=False) if name.endswith(".csv") else rows.to_parquet(path)
    return {"file": str(path), **keys}


def get_hillstrom_input(data, outcome="conversion", **keys):
    return {
        "file": str(data / "hillstrom.csv"),
        "columns": {"arm": "segment", "converted": outcome, "revenue": "spend"},
        "control": "No E-Mail",
        "features": ["recency", "history", "mens", "womens", "zip_code", "newbie", "channel"],
    } | keys


def get_insurance_input(data):
    return {
        "file": str(data / "insurance_campaign.parquet"),
        "columns": {"arm": "treatment", "converted": "purchase", "customer_id": "unique_id"},
        "control": 0,
        "features": ["*"],
    }


def get_online_retail_input(data, **keys):
    return {
        "file": str(data / "online_retail.parquet"),
        "columns": {
            "occurred_at": "InvoiceDate",
            "order_id": "InvoiceNo",
            "product_id": "StockCode",
            "revenue": {"sql": "Quantity * UnitPrice"},
            "event_type": {
                "sql": "case when InvoiceNo like 'C%' then 'refund' else 'purchase' end"
            },
        },
    } | keys
