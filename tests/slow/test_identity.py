"""Identity stitching: its rules, its point-in-time guarantee, and consent across linked ids."""

import numpy as np
import pandas as pd
import pytest
from dbt_project import DbtProject
from event_logs import START, make_events, make_random_log
from project_tables import build_table, read_table
from shop import Shop

DAY = pd.Timedelta(days=1)
COLUMNS = ("customer_id", "anonymous_id", "occurred_at", "event_type")


def hide_customers(log, seed, shared_share=0):
    """Each customer has three devices. A `shared_share` of the events are on two shared ones."""
    random = np.random.default_rng(seed)
    device = log.customer_id + "-" + random.integers(3, size=len(log)).astype(str)
    shared = np.where(log.customer_id < "3", "tablet", "kiosk")
    device = device.mask(random.random(len(log)) < shared_share, shared)
    is_login = (random.random(len(log)) < 0.03) | ~device.duplicated(keep="last")
    return log.assign(anonymous_id=device, customer_id=log.customer_id.where(is_login))


def build_sorted(directory, log, name, **settings):
    project = DbtProject(directory, **settings)
    project.write_input("events", log, "log.parquet")
    rows = build_table(project, name)
    return rows.sort_values(list(rows), ignore_index=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("as_of", [None, START], ids=["default", "before any login"])
def test_stitched_sessions_equal_those_with_every_id_filled_in(tmp_path, seed, as_of):
    # An order's time is that of its first known line, so each order has one line.
    log = make_random_log(seed).assign(order_id=lambda rows: rows.index.astype(str))
    expected = build_sorted(tmp_path / "a", log, "uplift_sessions")
    actual = build_sorted(tmp_path / "b", hide_customers(log, seed), "uplift_sessions", as_of=as_of)
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize(("seed", "first_login_day"), [(0, 0), (1, 0), (2, 0), (3, 80)])
def test_no_later_link_changes_a_feature(tmp_path, seed, first_login_day):
    log = hide_customers(make_random_log(seed, customer_count=16), seed, shared_share=0.3)
    log.loc[log.occurred_at < START + first_login_day * DAY, "customer_id"] = None
    as_of = START + 70 * DAY
    unlinked = log.assign(customer_id=log.customer_id.where(log.loaded_at < as_of))
    expected, actual = (
        build_sorted(tmp_path / name, rows, "uplift_features", as_of=as_of)
        for name, rows in (("a", unlinked), ("b", log))
    )
    assert actual.events_28d.sum() > 1_000
    pd.testing.assert_frame_equal(actual, expected)


def test_shared_device_gives_each_event_to_its_latest_customer(tmp_path):
    tablet = [None, "a", None, "b", None, None, "a", None]
    kiosk = [value for number in range(12) for value in (f"k{number}", None)]
    rows = [
        (customer_id, device, START + index * DAY, "page")
        for device, customer_ids in (("tablet", tablet), ("kiosk", kiosk), ("stranger", [None]))
        for index, customer_id in enumerate(customer_ids)
    ]
    project = DbtProject(tmp_path)
    project.write_input("events", make_events(*rows, columns=COLUMNS))
    project.build_models("uplift_sessions", "int_uplift__event_checks")
    counts = read_table(project, "uplift_sessions").groupby("customer_id").event_count.sum()
    assert counts.to_dict() == {"a": 5, "b": 3} | {f"k{n}": 2 if n < 10 else 1 for n in range(12)}
    checks = read_table(project, "int_uplift__event_checks").set_index("check_name")
    assert checks.finding["identity_stitching"] == (
        f"{15 / 33:.1%} of the events were stitched to a customer, and {3 / 33:.1%} stay anonymous."
    )


def test_suppression_and_erasure_cover_linked_ids(tmp_path):
    shop = Shop(tmp_path)
    shop.build()
    first, second, erased = shop.read_list().customer_id[:3]
    rows = [
        (customer_id, cookie, START + hour * DAY / 24, "page")
        for owner, cookie in ((first, "cookie-1"), (second, "cookie-2"), (erased, "cookie-3"))
        for hour, customer_id in enumerate([None, owner])
    ]
    events = make_events(*rows, columns=COLUMNS)
    shop.write_input("events", events)
    shop.settings["dataset"] = shop.read_file("contacts").dataset[0]

    shop.write_suppressions(["cookie-1"])
    shop.build(succeeds=False, thresholds={"sample_ratio": {"fail": 1}})
    assert first not in shop.read_listed_ids()
    assert second in shop.read_listed_ids()
    shop.write_suppressions(["cookie-1", "cookie-2"])
    shop.build()
    assert not {first, second} & shop.read_listed_ids()

    assert "cookie-3" in read_table(shop, "int_uplift__identity_links").anonymous_id.tolist()
    assert "Erased 1 of 1 ids, and 1 linked to them" in shop.erase(erased)
    assert not shop.find_traces("cookie-3")
    later = make_events(*[(c, "cookie-4", START, "page") for c in (None, erased)], columns=COLUMNS)
    shop.write_input("events", pd.concat([events[events.customer_id != erased], later]))
    shop.build()
    assert not shop.find_traces("cookie-3") | shop.find_traces("cookie-4")


def test_erasure_spares_a_customer_whose_id_is_spelt_like_a_cookie(tmp_path):
    pairs = [("1", "2"), ("2", "3"), ("3", "9"), ("4", "8")]
    project = DbtProject(tmp_path)
    project.write_input(
        "events", make_events(*[(*p, START, "page") for p in pairs], columns=COLUMNS)
    )
    project.build_models("int_uplift__event_customers")
    project.run_model("erasure", erase=["2", "8"])
    assert set(build_table(project, "uplift_sessions").customer_id) == {"1", "3"}
