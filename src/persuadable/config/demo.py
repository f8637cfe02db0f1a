"""The vars of the demo, which a user's own override."""

DEMO_DATASET = "demo"
DEMO_VALUE, DEMO_CONTACT_COST = 25, 1
DEMO_VARS = {
    "value_per_conversion": DEMO_VALUE,
    "currency": "$",
    "margin": 0.4,
    "contact_cost": DEMO_CONTACT_COST,
    "holdout": {"ref": "demo"},
    "campaigns": {
        "promotion": {},
        "winback": {"audience": "orders_84d = 0", "contact_cost": 0.1, "coupon_cost": 5},
        "newsletter": {
            "experiments": "newsletter_*",
            "split": {"control": 1, "newsletter": 4},
            "contact_cost": 0.02,
            "metrics": [{"name": "unsubscribed", "direction": "lower", "cost": 10}],
            "list": False,
        },
        "cart_trigger": {"contact_cost": 0.05, "coupon_cost": 10, "list": False},
    },
}
DEMO_INPUTS = {"dataset": DEMO_DATASET, "experiment": {"ref": "demo"}, "events": {"ref": "demo"}}
