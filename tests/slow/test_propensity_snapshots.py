"""The roles and labels of the weekly snapshots that the propensity model learns from."""

import json

import pandas as pd
from event_logs import make_random_log
from project_tables import NonUtcProject, read_table

DAY = pd.Timedelta(days=1)


def test_ten_weeks_train_a_propensity_model_that_is_tested_on_later_weeks(tmp_path):
    rows = make_random_log(0, days=70, burst_count=6_000, customer_count=1_500)
    rows = rows[rows.occurred_at < "2025-03-17"]
    project = NonUtcProject(tmp_path)
    project.write_input("events", rows, "log.parquet")
    project.build()
    data = json.loads(read_table(project, "int_uplift__propensity_model").data.item())
    assert max(data["train"]) < min(data["calibrate"]) <= max(data["calibrate"]) < min(data["test"])
    assert "tenure_days" not in data["features"]
    propensity = project.read_file("propensity").propensity
    assert len(propensity)
    assert propensity.between(0, 1, "neither").all()
    assert (
        project.read_file("propensity_reliability").customer_count.sum()
        == project.read_file("propensity_quality").test_count.item()
    )

    purchases = rows[rows.event_type == "purchase"].sort_values(["loaded_at", "occurred_at"])
    orders = purchases.drop_duplicates("order_id")
    for as_of, examples in read_table(project, "int_uplift__propensity_examples").groupby("as_of"):
        buyers = orders.customer_id[orders.occurred_at.between(as_of, as_of + 7 * DAY, "left")]
        assert examples.bought.tolist() == examples.customer_id.isin(buyers).tolist()
