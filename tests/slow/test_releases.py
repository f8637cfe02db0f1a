"""A release is whole, is sent when the user says so, and keeps its holdback until then."""

import errno
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from event_logs import START, make_random_log
from shop import Shop

from persuadable.datetimes import get_utc_now

WEEK = pd.Timedelta(days=7)


def read_release_ids(shop):
    """The release in each file that a reader can open."""
    names = ("scores", "decisions", "contacts")
    with duckdb.connect(shop.output / "uplift.duckdb", read_only=True) as serving:
        tables = [serving.sql(f"from uplift_{name}").df() for name in names]
    tables += [shop.read_list(), *map(shop.read_file, names)]
    return {release_id for table in tables for release_id in table.release_id}


def read_live_release_id(shop):
    return shop.query("from uplift_release_log where is_live").release_id.item()


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("released"), dataset="shop")
    shop.build()
    return shop


@pytest.fixture
def shop(released, tmp_path):
    shutil.copytree(released.directory, tmp_path, dirs_exist_ok=True)
    return Shop(tmp_path, dataset="shop")


def test_an_experiment_that_lost_over_half_its_rows_is_blocked_until_accepted(shop):
    shop.write_input("experiment", shop.customers.head(990))
    log = shop.build(succeeds=False)
    assert "FAIL release_integrity: uplift_experiment" in log
    # dbt counts the failure on the input, and the warning on the scores.
    assert "FAIL 2 release_integrity" in log
    assert "has 990 rows, and had 2,000" in shop.get_check("release_integrity").message
    shop.build(accept=[{"check": "release_integrity", "until": "2999-01-01", "reason": "New"}])
    assert len(shop.read_file("scores")) == 990


def test_a_full_disk_leaves_the_last_release_in_every_file(shop, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("persuadable.operations.output.write_database", raise_disk_full)
    before = read_release_ids(shop)
    assert "uplift.duckdb cannot be written" in shop.build(max_contacts=100, succeeds=False)
    assert read_release_ids(shop) == before == {read_live_release_id(shop)}
    assert not list(shop.output.glob(".*.part"))
    assert "Recorded list" in shop.confirm(shop.query("from uplift_contacts").release_id[0])


def test_a_crash_between_two_renames_is_completed_by_the_next_command(shop, monkeypatch):
    replace, (before,) = Path.replace, read_release_ids(shop)

    def crash_at_serving_file(draft, path):
        if path.name == "uplift.duckdb":
            raise RuntimeError("killed")
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", crash_at_serving_file)
        shop.build(max_contacts=100, succeeds=False)
    (after,) = read_release_ids(shop) - {before}
    assert read_live_release_id(shop) == before
    assert f"Recorded list {after}" in shop.confirm()
    assert read_release_ids(shop) == {after} == {read_live_release_id(shop)}


@pytest.fixture(scope="module")
def late_log(tmp_path_factory):
    """Two builds on weekly files that end long before today, and no confirmation yet."""
    shop = Shop(tmp_path_factory.mktemp("log"))
    log = make_random_log(0, days=84, burst_count=6_000, customer_count=len(shop.customers))
    log["customer_id"] = shop.customers.customer_id[log.customer_id.astype(int)].to_numpy()
    log = log.drop(columns="loaded_at")
    for week, rows in log.groupby((log.occurred_at - START) // WEEK):
        rows.to_parquet(shop.directory / f"week{week}.parquet")
    shop.settings["events"] = {"file": shop.directory / "week*.parquet"}
    shop.decisions = []
    for as_of, size in ((START + 11 * WEEK, 1_700), (None, 2_000)):
        shop.write_input("experiment", shop.customers.head(size))
        shop.build(as_of=as_of)
        shop.decisions.append(shop.read_file("decisions"))
    return shop


def test_the_same_customers_are_held_back_until_a_list_is_confirmed(late_log):
    held_back = [set(each.customer_id[each.decision == "hold_back"]) for each in late_log.decisions]
    listed = [set(each.customer_id[each.decision == "contact"]) for each in late_log.decisions]
    assert len(held_back[0]) > 50
    assert listed[0] != listed[1]
    assert not held_back[0] & listed[1]
    assert not held_back[1] & listed[0]


def test_an_as_of_time_goes_back_only_on_request(late_log):
    newest = [late_log.directory / f"week{week}.parquet" for week in (10, 11, 12)]
    contents = {path: path.read_bytes() for path in newest if path.exists()}
    for path in contents:
        path.unlink()
    try:
        late_log.build(succeeds=False)
        assert "The as-of time went back" in late_log.get_check("release_integrity").message
        late_log.build(as_of=START + 10 * WEEK)
    finally:
        for path, content in contents.items():
            path.write_bytes(content)


def test_a_list_confirmed_on_a_late_log_counts_from_now(late_log):
    mailed_ids, confirmed_after = set(late_log.read_list().customer_id), get_utc_now()
    late_log.confirm()
    late_log.build()
    assert (late_log.read_file("contact_log").assigned_at > confirmed_after).all()
    assert not set(late_log.read_list().customer_id) & mailed_ids
    ledger = late_log.read_file("ledger")
    assert ledger.status.tolist() == ["open"]
    assert ledger.delivered_profit.isna().all()
