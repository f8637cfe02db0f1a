"""The state outlives the warehouse file, and an output directory belongs to one state."""

import hashlib
import json
import shutil

import pytest
from shop import Shop

from persuadable.datetimes import get_utc_now
from persuadable.store.state import TABLES


@pytest.fixture(scope="module")
def mailed(tmp_path_factory):
    """One list is sent, and one of its customers erased."""
    shop = Shop(tmp_path_factory.mktemp("mailed"))
    shop.write_suppressions(shop.get_keen_ids()[:100])
    shop.build()
    shop.mailed_ids = set(shop.read_list().customer_id)
    shop.confirmed_after = get_utc_now()
    shop.confirmation_log = shop.confirm()
    shop.erased_id = next(each for each in shop.read_list().customer_id if "@" in each)
    shop.erasure_log = shop.erase(shop.erased_id, "no one")
    return shop


@pytest.fixture
def shop(mailed, tmp_path):
    """The project after its parent directory was renamed."""
    shutil.copytree(mailed.directory, tmp_path, dirs_exist_ok=True)
    copy = Shop(tmp_path)
    copy.write_suppressions(copy.get_keen_ids()[:100])
    return copy


def test_a_confirmation_without_a_time_means_now_and_is_printed(mailed):
    (sent_at,) = mailed.query("from uplift_state_sendings").sent_at
    assert mailed.confirmed_after < sent_at < get_utc_now()
    assert f"as sent at {sent_at:%Y-%m-%d %H:%M:%S} UTC" in mailed.confirmation_log


def test_an_erasure_reports_what_it_removed_and_leaves_no_trace(mailed):
    assert "Erased 1 of 2 ids" in mailed.erasure_log
    assert "uplift_state_contacts: 1" in mailed.erasure_log
    assert f"{mailed.output}/contacts.csv" in mailed.erasure_log
    assert "Nothing was removed for entry 2" in mailed.erasure_log
    assert mailed.find_traces(mailed.erased_id) == set()
    assert mailed.find_traces(hashlib.md5(mailed.erased_id.encode()).hexdigest()) == set()
    assert len(mailed.find_traces(max(mailed.mailed_ids - {mailed.erased_id}))) > 10


def test_a_deleted_warehouse_is_restored_whole(mailed, shop):
    expected = shop.read_state()
    shop.warehouse.unlink()
    assert "Restored the stored state" in shop.run_model("erasure")
    actual = shop.read_state()
    assert {name for name in TABLES if actual[name] != expected[name]} <= {"output_directories"}


def test_the_gap_and_erasures_hold_for_moved_inputs_and_a_deleted_warehouse(mailed, shop):
    shop.warehouse.unlink()
    shop.write_input("experiment", shop.customers, "campaign-2027-01-09.csv")
    assert "moved to" in shop.build()
    decisions = shop.read_file("decisions")
    recent = decisions.customer_id[decisions.reason == "contacted recently"]
    assert set(recent) == mailed.mailed_ids - {mailed.erased_id}
    assert shop.find_traces(mailed.erased_id) == set()


def test_opt_outs_cannot_vanish_under_a_new_file_name(shop):
    shop.write_input("experiment", shop.customers, "campaign-2027-01-09.csv")
    shop.build(suppressions=None, succeeds=False)
    assert "100 of the last release's 100" in shop.get_check("suppression_integrity").message


def test_another_shop_in_the_same_clone_starts_afresh(shop):
    other = shop.customers.head(900).assign(customer_id=lambda rows: "other" + rows.customer_id)
    shop.write_input("experiment", other, "other.csv")
    shop.build(suppressions=None)
    assert set(shop.read_file("scores").customer_id) == set(other.customer_id)
    assert len(list(shop.output.glob("earlier/*/contacts.csv"))) == 1


def test_an_outdated_copy_of_the_warehouse_catches_up(shop):
    outdated = shop.warehouse.read_bytes()
    customer_id = shop.read_list().customer_id[0]
    shop.erase(customer_id)
    expected = shop.read_state()
    shop.warehouse.write_bytes(outdated)
    assert "erasures: 1" in shop.run_model("erasure")
    assert shop.read_state() == expected


def test_an_erasure_without_the_usual_vars_reaches_the_output_directory(shop, tmp_path):
    shop.run_model("erasure")
    customer_id = next(each for each in shop.read_list().customer_id if "@" in each)
    shop.erase(customer_id, output_dir=tmp_path / "default", experiment=None, suppressions=None)
    assert shop.find_traces(customer_id) == set()
    assert not (tmp_path / "default").exists()


def test_a_directory_without_a_backup_is_not_replaced_by_an_empty_state(shop):
    shutil.rmtree(shop.output / ".persuadable")
    shop.warehouse.unlink()
    files = shop.read_output_bytes()
    assert "which this warehouse and schema did not publish" in shop.build(succeeds=False)
    assert shop.read_output_bytes() == files


def test_a_backup_of_a_later_format_is_refused(shop):
    path = shop.output / ".persuadable/owner.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    assert "format version 99" in shop.run_model("erasure", succeeds=False)
