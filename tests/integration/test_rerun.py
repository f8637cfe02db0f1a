"""A build repeats no work whose inputs are unchanged, and skips no other."""

import pandas as pd
import pytest
from dbt_project import parse_package
from shop import Shop


def list_file_times(shop):
    return {path.name: path.stat().st_mtime_ns for path in shop.output.glob("[!.]*")}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop"))
    assert "Scoring with" in shop.build()
    return shop


def test_nothing_unchanged_is_fitted_scored_or_exported(shop):
    before = list_file_times(shop)
    log = shop.build()
    assert "Fitting" not in log
    assert "Scoring with" not in log
    assert list_file_times(shop) == before


def test_a_deleted_or_edited_file_is_exported_again(shop):
    before, expected = list_file_times(shop), shop.read_list()
    (shop.output / "report.html").unlink()
    expected.head(3).to_csv(shop.output / "contacts.csv", index=False)
    shop.build()
    pd.testing.assert_frame_equal(shop.read_list(), expected)
    changed = {name for name, time in list_file_times(shop).items() if time != before[name]}
    assert changed == {
        "contacts",
        "contacts.csv",
        "uplift_contacts.parquet",
        "report.html",
        "uplift.duckdb",
    }


def test_a_new_limit_changes_the_list_without_scoring(shop):
    assert "Scoring with" not in shop.build(max_contacts=100)
    assert 90 < len(shop.read_list()) <= 100
    assert shop.read_list().release_id[0] in (shop.output / "report.html").read_text()


def test_a_changed_feature_is_scored(shop):
    before = shop.read_file("scores").set_index("customer_id").uplift
    shop.write_input("customers", shop.customers.assign(keen=lambda rows: -rows.keen))
    shop.build()
    assert before.corr(shop.read_file("scores").set_index("customer_id").uplift) < -0.5


def test_event_models_are_disabled_without_a_log():
    name = "model.persuadable.int_uplift__session_buckets"
    assert name in parse_package(has_events=True).nodes
    assert name in parse_package(has_events=False).disabled
