"""A project whose warehouse holds state that was written in format 1."""

import numpy as np
import pandas as pd
from dbt_project import ROOT, DbtProject
from event_logs import START, make_random_log

FIXTURE_PATHS = sorted((ROOT / "tests/fixtures/state_v1").glob("*.parquet"))
DAY = pd.Timedelta(days=1)


def create_format_1_project(directory, schema="main", project_type=DbtProject):
    project = project_type(
        directory,
        as_of=START + 77 * DAY,
        dataset="fixture",
        value_per_conversion=10,
        contact_cost=1,
        retrain="never",
    )
    ids = np.arange(1_500)
    rows = pd.DataFrame(
        {
            "customer_id": ids,
            "arm": np.where(ids % 2, "email", "control"),
            "assigned_at": START + 35 * DAY,
            "age": ids // 2 % 50,
        }
    )
    rows["converted"] = 1 * (ids * 7_919 % 101 < 15 + ids % 2 * rows.age)
    project.write_input("experiment", rows, "campaign.parquet", features="age")
    log = make_random_log(0, days=77, burst_count=6_000, customer_count=1_500)
    project.write_input("events", log, "log.parquet")
    project.query(f"create schema if not exists {schema}")
    for path in FIXTURE_PATHS:
        project.query(f"create table {schema}.{path.stem} as from '{path}'")
    return project
