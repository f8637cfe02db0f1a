"""Spark with executors of its own, behind a Spark Connect server, and killed."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml
from both_engines import SparkProject, assert_same_outputs, needs_spark
from campaigns import make_campaign, save_input
from dbt_project import ROOT, DbtProject

pytestmark = needs_spark
FEATURES = ["loyal", "keen"]
ECONOMICS = {"value_per_conversion": 10, "contact_cost": 1}


def count_rows_by_executor(log):
    events = [json.loads(line) for line in log.read_text().splitlines()]
    stages = {
        stage
        for event in events
        if event["Event"] == "SparkListenerJobStart"
        and event["Properties"].get("spark.job.description") == "int_uplift__uplift_predictions"
        for stage in event["Stage IDs"]
    }
    tasks = [e for e in events if e["Event"] == "SparkListenerTaskEnd" and e["Stage ID"] in stages]
    written = [task["Task Metrics"]["Output Metrics"]["Records Written"] for task in tasks]
    return pd.Series(written).groupby([task["Task Info"]["Executor ID"] for task in tasks]).sum()


def test_both_executors_score_a_large_list_as_duckdb_does(tmp_path):
    """Two CSV files past the size that is tidied in memory, and several parts of the audience."""
    people = make_campaign(1_300_000, 1)[["customer_id", *FEATURES]]
    people.loc[1_200_000, "customer_id"] = None
    people[:600_000].to_csv(tmp_path / "people1.csv", index=False)
    people[600_000:].to_csv(tmp_path / "people2.csv", index=False)
    settings = ECONOMICS | {
        "experiment": save_input(make_campaign(), tmp_path, features=FEATURES),
        "customers": {"file": tmp_path / "people*.csv", "where": "loyal < 3"},
        "budget": 50_000,
    }
    duckdb, spark = (
        DbtProject(tmp_path / "duckdb"),
        SparkProject(tmp_path / "spark", master="local-cluster[2,1,2048]"),
    )
    (events := tmp_path / "events").mkdir()
    (tmp_path / "spark-defaults.conf").write_text(
        f"spark.eventLog.enabled true\nspark.eventLog.dir {events}\n"
        "spark.eventLog.compress false\nspark.eventLog.rolling.enabled false\n"
    )
    spark.environment["SPARK_CONF_DIR"] = str(tmp_path)
    for dbt in (duckdb, spark):
        dbt.run("build", **settings)
    assert_same_outputs(duckdb.output, spark.output)
    assert spark.read_file("rejects").input_row.tolist() == [1_200_001]
    assert (spark.output / "uplift_scores.parquet").is_dir()
    scored = count_rows_by_executor(next(events.glob("app*")))
    assert scored.sum() == len(spark.read_file("scores"))
    assert set(scored.index[scored > 0]) == {"0", "1"}


def test_a_kill_during_publishing_loses_nothing(tmp_path):
    dbt = SparkProject(tmp_path)

    def make_settings(size):
        return ECONOMICS | {
            "experiment": save_input(make_campaign().head(size), tmp_path, features=FEATURES)
        }

    dbt.run("build", **make_settings(3_000))
    first = dbt.read_table("uplift_state_contacts")
    for size, model, delay in ((3_001, "uplift_scores", 0.4), (3_002, "uplift_published", 0.8)):
        with dbt.start("build", **make_settings(size)) as build:
            next(line for line in build.stdout if re.search(rf"START .* main\.{model} ", line))
            time.sleep(delay)
            os.killpg(build.pid, signal.SIGKILL)
        for read in (dbt.read_file, lambda name: dbt.read_table(f"uplift_{name}")):
            assert len(read("scores")) in range(3_000, size + 1)
            assert read("scores").release_id.nunique() == read("contacts").release_id.nunique() == 1
        assert len(dbt.read_table("uplift_state_models")) == size - 2_999
        assert len(dbt.read_table("uplift_state_contacts").merge(first)) == len(first) == 3_000
    assert "Fitting" not in dbt.run("build", **make_settings(3_002))
    assert len(dbt.read_file("scores")) == 3_002
    assert sorted(dbt.read_table("uplift_state_releases").score_count) == [0, 3_000, 3_002]
    # A list is stored at the gate, so that of the first killed build can be confirmed too.
    list_sizes = dbt.read_table("uplift_state_contacts").groupby("release_id").size()
    assert sorted(list_sizes) == [3_000, 3_001, 3_002]


@pytest.fixture
def server(tmp_path):
    """A Spark Connect server in a zone other than UTC, whose catalog is in memory."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "America/Denver",
    }
    command = [
        Path(sys.executable).with_name("spark-submit"),
        *(f"--conf={name}={value}" for name, value in settings.items()),
        "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
    ]
    environment = os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_DRIVER_PYTHON": sys.executable,
    }
    with (
        (tmp_path / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=log) as process,
    ):
        yield f"sc://127.0.0.1:{port}"
        process.terminate()


def test_a_host_builds_from_a_ref_and_a_source_through_spark_connect(tmp_path, server):
    arm, directory = "it's \\ ${java:user.name} 100%", tmp_path / "my shöp"
    dbt = SparkProject(directory, master=server).create_host()
    rows = (
        make_campaign().replace("email", arm).assign(at=pd.Timestamp("2025-03-09 02:30", tz="UTC"))
    )
    rows.to_parquet(file := tmp_path / "campaign.parquet")
    project = {
        "name": "shop",
        "profile": "persuadable",
        "flags": {"send_anonymous_usage_stats": False},
        "models": {"+materialized": "table"},
        "on-run-start": f"create table default.people using parquet location '{file}'",
    }
    files = {
        "dbt_project.yml": yaml.safe_dump(project),
        "profiles.yml": (ROOT / "profiles.yml").read_text(),
        "models/sources.yml": "sources: [{name: crm, schema: default, tables: [{name: people}]}]",
        "models/everyone.sql": "select * from {{ source('crm', 'people') }}",
        "models/campaign.py": "def model(dbt, session):\n    return dbt.ref('everyone')",
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    dbt.run(
        "build",
        experiment={"ref": "campaign", "features": FEATURES, "columns": {"assigned_at": "at"}},
        customers={"source": ["crm", "people"]},
        timezone="Asia/Kolkata",
        **ECONOMICS,
    )
    assert dbt.read_file("scores").arm.tolist() == [arm] * 8_000
    assert dbt.read_table("int_uplift__experiments").last_assigned_at[0] == pd.Timestamp(
        "2025-03-09 02:30"
    )
    assert "What drives uplift" in (dbt.output / "report.html").read_text()
    assert not list(directory.glob("warehouse.spark/main/*_copy*"))
