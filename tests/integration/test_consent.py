"""No list holds a customer who opted out, whatever happens to the inputs."""

import itertools
import shutil

import pandas as pd
import pytest
from shop import Shop


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A release with 200 suppressed customers, whose ids the suppression file spells loosely."""
    shop = Shop(tmp_path_factory.mktemp("released"))
    shop.suppressed = shop.get_keen_ids()[:200]
    spellings = itertools.cycle([str.lower, lambda id_: id_.lstrip("0") or "0", '="{}"'.format])
    shop.write_suppressions(next(spellings)(each) for each in shop.suppressed)
    shop.write_customers()
    shop.settings["dataset"] = "shop"
    shop.build()
    return shop


@pytest.fixture
def shop(released, tmp_path):
    shutil.copytree(released.directory, tmp_path, dirs_exist_ok=True)
    copy = Shop(tmp_path, dataset="shop")
    copy.suppressed = released.suppressed
    copy.write_suppressions(copy.suppressed)
    copy.write_customers()
    return copy


def test_suppressions_match_in_any_letter_case_and_without_leading_zeros(released):
    decisions = released.read_file("decisions")
    assert set(decisions.customer_id[decisions.reason == "suppressed"]) == set(released.suppressed)
    assert len(released.read_list()) > 500
    assert not released.read_listed_ids() & set(released.suppressed)


@pytest.mark.parametrize(
    ("make_ids", "message"),
    [
        (lambda ids: [], "200 of the last release's 200 have vanished"),
        (lambda ids: ids[:170], "30 of the last release's 200 have vanished"),
        (lambda ids: [*ids, "1.23E+15"], "1 ids are unreadable"),
    ],
    ids=["header only", "cut short", "unreadable id"],
)
def test_a_damaged_suppression_file_blocks_the_release(shop, make_ids, message):
    listed = shop.read_list()
    shop.write_suppressions(make_ids(shop.suppressed))
    assert "FAIL 1 suppression_integrity" in shop.build(succeeds=False)
    assert message in shop.get_check("suppression_integrity").message
    pd.testing.assert_frame_equal(shop.read_list(), listed)


def test_twenty_customers_may_subscribe_again(shop):
    shop.write_suppressions(shop.suppressed[20:])
    shop.build()
    assert shop.read_listed_ids() & set(shop.suppressed[:20])


def test_suppressions_that_match_no_known_id_block_a_first_release(tmp_path):
    shop = Shop(tmp_path)
    shop.write_suppressions(["someone@example.org"])
    shop.build(succeeds=False)
    assert "of which 0 match" in shop.get_check("suppression_integrity").message
    assert not (shop.output / "contacts.csv").exists()


def test_opt_outs_leave_the_kept_list_while_another_input_is_missing(shop):
    suppressed, opted_out, *others = shop.read_list().customer_id
    shop.write_suppressions([*shop.suppressed, f"'00{suppressed.upper()}"])
    shop.write_customers([opted_out])
    shop.settings["experiment"]["file"].unlink()
    assert "uplift_experiment: no file matches" in shop.build(succeeds=False)
    assert shop.read_list().customer_id.tolist() == others
    assert shop.read_listed_ids() == set(others)
    assert shop.query("from uplift_contacts").customer_id.tolist() == others


def test_opt_outs_leave_the_kept_list_while_a_check_fails(shop):
    suppressed, opted_out, *others = shop.read_list().customer_id
    shop.write_suppressions([*shop.suppressed, suppressed])
    shop.write_customers([opted_out])
    shop.settings["experiment"]["split"] = {"control": 0.9, "email": 0.1}
    shop.build(succeeds=False)
    assert shop.get_check("sample_ratio").status == "fail"
    assert shop.read_list().customer_id.tolist() == others
    assert shop.query("from uplift_contacts").customer_id.tolist() == others


@pytest.mark.parametrize("file_name", ["customers.parquet", "customers.csv"])
def test_a_customers_file_that_is_replaced_midway_is_read_once_or_blocks(shop, file_name):
    """The first version lacks the customers whom the second lists as opted out."""
    opted_out, everyone = shop.get_keen_ids()[200:500], shop.customers
    shop.customers = everyone[~everyone.customer_id.isin(opted_out)]
    shop.write_customers(file_name=file_name)

    def replace_file(message):
        if "OK created" in message and "int_uplift__opt_outs" in message:
            shop.customers = everyone
            shop.write_customers(opted_out, file_name)

    shop.listeners.append(replace_file)
    listed = shop.read_list()
    invocation = shop.invoke("build")
    assert shop.customers is everyone
    if file_name.endswith(".csv"):
        assert invocation.success
        assert not shop.read_listed_ids() & set(opted_out)
    else:
        assert "customers.parquet changed during the build" in invocation.log
        pd.testing.assert_frame_equal(shop.read_list(), listed)


def test_row_numbers_never_pass_for_customer_ids(tmp_path):
    shop = Shop(tmp_path)
    shop.write_input("experiment", shop.customers.rename(columns={"customer_id": "id"}))
    assert "WARN 1 contact_list" in shop.build()
    assert shop.read_list().columns[0] == "input_row"
    shop.erase(shop.read_list().input_row[0])
    assert shop.read_list().columns[0] == "input_row"
    shop.write_suppressions(shop.get_keen_ids()[:5])
    assert "uplift_suppressions cannot be applied" in shop.build(succeeds=False)
