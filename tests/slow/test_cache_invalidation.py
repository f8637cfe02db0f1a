"""After any change to the log, an incremental build equals a full refresh."""

import pandas as pd
import pytest
from dbt_project import DbtProject
from event_logs import START, make_random_log
from project_tables import copy_project, read_table

DAY = pd.Timedelta(days=1)
LOG = make_random_log(0, days=98, burst_count=5_000, customer_count=600)
MIDDLE_ROWS = LOG.index[LOG.occurred_at.between(START + 60 * DAY, START + 61 * DAY)]
OUTPUTS = ("uplift_features", "uplift_feature_drift", "uplift_score_drift")
# Each incremental model, the column that marks a sentinel row, and the columns that keep it valid.
CACHES = {
    "int_uplift__feature_totals": ("customer_id", "cache_key"),
    "int_uplift__propensity_predictions": ("customer_id", "cache_key, model_version"),
    "int_uplift__snapshot_bin_counts": ("column_name", "cache_key, model_versions"),
}


def build_first_day(directory):
    """Fills the caches on day 91, and gives each cached week a sentinel row that no model uses.

    A week that is deleted and recomputed loses its sentinel. One that is recomputed without being
    deleted has duplicates, and so differs from a full refresh.
    """
    project = DbtProject(directory, dataset="shop")
    project.write_input("events", LOG, "log.parquet")
    assignments = pd.DataFrame({"customer_id": range(700), "arm": ["control", "email"] * 350})
    project.write_input("experiment", assignments.assign(assigned_at=START + 42 * DAY))
    project.build(as_of=START + 91 * DAY)
    for cache, (marker, keys) in CACHES.items():
        project.query(
            f"insert into {cache} by name select distinct 'sentinel' as {marker}, {keys} "
            f"from {cache} semi join int_uplift__snapshot_dates using (cache_key)"
        )
    version = read_table(project, "int_uplift__propensity_model").model_version.item()
    project.settings |= {"pin": version, "as_of": START + 92 * DAY}
    return project


def count_computed_dates(project):
    """For each cache, the number of snapshot dates that the last build computed."""
    date_count = len(read_table(project, "int_uplift__snapshot_dates"))
    return [
        date_count - len(project.query(f"from {cache} where {marker} = 'sentinel'"))
        for cache, (marker, _) in CACHES.items()
    ]


def read_results(project):
    markers = {cache: marker for cache, (marker, _) in CACHES.items()}
    markers["uplift_features"] = "customer_id"
    tables = {}
    for name in (*CACHES, *OUTPUTS):
        condition = f"{markers[name]} <> 'sentinel'" if name in markers else "true"
        tables[name] = project.query(f"from {name} where {condition} order by all")
    return tables


def assert_incremental_equals_full_refresh(project, expected_date_count):
    project.build_models(*OUTPUTS)
    assert count_computed_dates(project) == [expected_date_count] * len(CACHES)
    incremental = read_results(project)

    selection = [f"int_uplift__feature_totals+,+{name}" for name in OUTPUTS]
    project.run("run", "--full-refresh", "--select", *selection)
    assert count_computed_dates(project) == [11] * len(CACHES)
    for name, table in read_results(project).items():
        assert len(table)
        pd.testing.assert_frame_equal(incremental[name], table, check_exact=True, obj=name)


def update_middle_rows(column, value):
    rows = LOG.copy()
    rows.loc[MIDDLE_ROWS, column] = value
    return rows


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    return build_first_day(tmp_path_factory.mktemp("first_day"))


@pytest.mark.parametrize(
    ("rows", "settings", "expected_date_count"),
    [
        (LOG, {}, 2),
        (LOG.drop(MIDDLE_ROWS[0]), {}, 6),
        (pd.concat([LOG, LOG.loc[MIDDLE_ROWS[:1]].assign(customer_id="late")]), {}, 6),
        (update_middle_rows("channel", "newsletter"), {}, 6),
        (update_middle_rows("product_id", "other"), {}, 6),
        (update_middle_rows("loaded_at", START + 80 * DAY), {}, 6),
        (LOG, {"session_gap_minutes": 10}, 11),
    ],
    ids=["unchanged", "deleted", "late", "channel", "product", "loaded later", "setting"],
)
def test_only_affected_weeks_are_recomputed(
    first_day, tmp_path, rows, settings, expected_date_count
):
    project = copy_project(first_day, tmp_path)
    project.write_input("events", rows, "log.parquet")
    project.settings |= settings
    assert_incremental_equals_full_refresh(project, expected_date_count)
