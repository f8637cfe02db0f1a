"""The same project gives the same answers on DuckDB and on Spark."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from both_engines import SparkProject, assert_same_outputs, assert_same_rows, needs_spark
from campaigns import get_hillstrom_input, save_input
from dbt_project import DbtProject
from event_logs import make_random_log
from format_1 import create_format_1_project

pytestmark = needs_spark
DEMO = {"demo_customers": 12_000}


def build_on_both(tmp_path_factory, **settings):
    both = (
        DbtProject(tmp_path_factory.mktemp("duckdb")),
        SparkProject(tmp_path_factory.mktemp("spark")),
    )
    for dbt in both:
        dbt.run("build", **settings)
    return both


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return build_on_both(tmp_path_factory, **DEMO)


def test_the_demo(demo):
    assert len(demo[0].read_file("contacts")) > 1_000
    assert_same_outputs(*(dbt.output for dbt in demo))


def test_the_demos_sessions_and_features(demo, tmp_path):
    """They are views, so a Spark of the test's own reads them, as a user's would."""
    duckdb, spark = demo
    script = (
        "import sys; from pathlib import Path\n"
        "from persuadable.dbt_runtime.spark.session import connect\n"
        "spark = connect('local[*]', Path(sys.argv[1]), ())\n"
        "for name in ('sessions', 'features'):\n"
        "    spark.table(f'main.uplift_{name}').write.parquet(f'{sys.argv[2]}/{name}')"
    )
    subprocess.run(
        [sys.executable, "-c", script, spark.directory / "warehouse.spark", tmp_path], check=True
    )
    for name in ("sessions", "features"):
        duckdb.query(f"copy (from uplift_{name}) to '{tmp_path}/{name}.parquet'")
        assert_same_rows(tmp_path / f"{name}.parquet", tmp_path / name, name)


def test_format_1_becomes_the_default_campaign(tmp_path):
    project = create_format_1_project(tmp_path, project_type=SparkProject)
    project.build()
    scores, contact_log = project.read_file("scores"), project.read_file("contact_log")
    assert scores.uplift.sum() == pytest.approx(316.3549906, rel=1e-6)
    assert len(contact_log) == 1_499
    assert set(scores.campaign) == set(contact_log.campaign) == {"default"}


def test_hillstrom(tmp_path_factory, data):
    experiment = get_hillstrom_input(data, metrics="visit", planned_size=64_000)
    both = build_on_both(
        tmp_path_factory,
        experiment=experiment,
        value_per_conversion=46.55,
        contact_cost=0.1,
        budget=1_600,
    )
    assert len(both[0].read_file("scores")) == 128_000
    assert_same_outputs(*(dbt.output for dbt in both))


def test_an_untidy_log_alone(tmp_path_factory, tmp_path):
    """Late loads, repeated ids, refunds, shared devices and a bad row, in a half-hour zone."""
    log = (
        make_random_log(0, days=98, burst_count=8_000, customer_count=1_500)
        .rename_axis("event_id")
        .reset_index()
    )
    log = pd.concat([log, log[::50]], ignore_index=True)
    # Neighbouring customers share a device.
    log["anonymous_id"] = "device" + (log.customer_id.astype(int) * 2 // 3).astype(str)
    for step, column in enumerate(
        ["device", "channel", "event_type", "order_id", "customer_id"], 11
    ):
        log.loc[::step, column] = None
    log.loc[5, "occurred_at"] = pd.Timestamp("1970-01-01")
    events = save_input(log, tmp_path, "log.parquet", features={"spent": "revenue"})
    settings = {"events": events, "timezone": "Asia/Kolkata", "contact_cost": 1, "coupon_cost": 2}
    both = build_on_both(tmp_path_factory, as_of="2025-03-31", **settings)
    assert len(both[0].read_file("propensity")) > 1_000
    assert len(both[0].read_file("first_experiment")) > 100
    assert_same_outputs(*(dbt.output for dbt in both))
    sent = {"release": both[0].read_file("first_experiment").release_id[0], "at": "2025-03-31"}
    # The second build is incremental: a day and a device's logins are gone, and a copy is added.
    log = log[log.occurred_at.dt.date != pd.Timestamp("2025-02-20").date()]
    log = log.assign(customer_id=log.customer_id.mask(log.anonymous_id == "device3"))
    copy = log.iloc[[100]].assign(occurred_at=pd.Timestamp("2025-01-20"), loaded_at=pd.NaT)
    save_input(pd.concat([log, copy]), tmp_path, "log.parquet")
    for dbt in both:
        dbt.run("build", sent=sent, **settings)
    assert both[0].read_file("ledger").revenue_per_dollar.notna().all()
    assert_same_outputs(*(dbt.output for dbt in both))


def test_a_redesign_blocks_and_only_opt_outs_and_erasure_change_the_release(demo, tmp_path):
    released, listed = demo[1].read_file("scores"), demo[1].read_file("contacts")
    leaver, erased = listed.customer_id[:2]
    settings = DEMO | {
        "demo_scenario": "redesign",
        "suppressions": save_input(pd.DataFrame({"customer_id": [leaver]}), tmp_path, "never.csv"),
        "erase": erased,
        "sent": [{"release": each, "at": str(listed.as_of[0])} for each in set(listed.release_id)],
    }
    for dbt in demo:
        assert re.search(r"FAIL \d+ feature_drift", dbt.run("build", succeeds=False, **settings))
    assert_same_outputs(*(dbt.output for dbt in demo))
    spark = demo[1]
    keys = ["customer_id", "campaign"]
    kept = released[released.customer_id != erased].sort_values(keys, ignore_index=True)
    for read in (spark.read_file, lambda name: spark.read_table(f"uplift_{name}")):
        pd.testing.assert_frame_equal(read("scores").sort_values(keys, ignore_index=True), kept)
        assert set(read("contacts").customer_id) == set(listed.customer_id[2:])
    for entries in (spark.read_table("uplift_state_contacts"), spark.read_file("contact_log")):
        assert leaver in set(entries.customer_id)
        assert erased not in set(entries.customer_id)
    narrow = spark.run("run", "--select", "uplift_scores", succeeds=False, **settings)
    assert "Nothing is published" in narrow
