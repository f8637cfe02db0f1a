"""The project that `persuadable init` writes."""

import re

import pandas as pd
import pytest
import yaml
from input_loading import load_rows

from persuadable.cli import main, write_project
from persuadable.errors import OutputError

ROW_COUNT = 900
REFUND_SQL = """case when "Quantity" < 0 then 'refund' else 'purchase' end"""


def read_vars(directory):
    values = yaml.safe_load((directory / "dbt_project.yml").read_text())["vars"]
    return {name.removeprefix("uplift_"): value for name, value in values.items()}


def run_init(directory, file):
    """The drafted input's name and settings, and what `init` printed."""
    message = write_project(directory / "shop", file)
    values = read_vars(directory / "shop")
    (name,) = values.keys() - {"dataset"}
    assert not values[name].keys() & {"features", "split"}
    return name, values[name].pop("columns", {}) | values[name], message


def test_the_draft_is_printed_and_loads(tmp_path):
    file = tmp_path / "my data.csv"
    file.write_text("User ID;Variant;converted;odd: #name\na;email;1;3\nb;No mail;0;4\n")
    *_, message = run_init(tmp_path, file)
    assert re.search(r'arm: "Variant" \(guess\) +"No mail", "email"', message)
    assert re.search(r'converted: "converted" +"0", "1"', message)
    assert '#   "odd: #name"' in (tmp_path / "shop/dbt_project.yml").read_text()
    spec = read_vars(tmp_path / "shop")["experiment"]
    assert spec["control"] == "No mail"
    rows = load_rows(tmp_path / "shop", "experiment", spec, "raw_customer_id, arm_label")
    assert rows == [("a", "email"), ("b", "No mail")]


@pytest.mark.parametrize(
    ("file_name", "expected_name", "expected"),
    [
        (
            "hillstrom.csv",
            "experiment",
            {"arm": "segment", "control": "No E-Mail"}
            | {"converted": "conversion", "revenue": "spend"},
        ),
        ("cookie_cats.csv", "experiment", {"arm": "version", "customer_id": "userid"}),
        (
            "udacity_ab.csv.gz",
            "experiment",
            {"arm": "group", "control": "control", "customer_id": "user_id"}
            | {"assigned_at": "timestamp", "converted": "converted"},
        ),
        (
            "insurance_campaign.parquet",
            "experiment",
            {"arm": "TREATMENT", "control": "0"}
            | {"customer_id": "UNIQUE_ID", "converted": "PURCHASE"},
        ),
        (
            "online_retail.parquet",
            "events",
            {"customer_id": "CustomerID", "occurred_at": "InvoiceDate", "order_id": "InvoiceNo"}
            | {"product_id": "StockCode", "revenue": {"sql": '"Quantity" * "UnitPrice"'}}
            | {"event_type": {"sql": REFUND_SQL}},
        ),
        (
            "wikipedia_reads.csv.gz",
            "events",
            {"customer_id": "uuid", "occurred_at": "timestamp"}
            | {"event_type": {"sql": "'page_view'"}},
        ),
        ("ga4_events.parquet", "events", {"preset": "ga4"}),
    ],
)
def test_public_files_are_drafted(tmp_path, data, file_name, expected_name, expected):
    name, settings, _ = run_init(tmp_path, data / file_name)
    assert (name, settings) == (expected_name, expected | {"file": settings["file"]})


def repeat_values(*values):
    return (values * ROW_COUNT)[:ROW_COUNT]


IDS, TIMES = range(ROW_COUNT), pd.date_range("2026-01-01", periods=ROW_COUNT, freq="h")
REPEATED_IDS = [f"k{number % 300:04}" for number in IDS]


@pytest.mark.parametrize(
    ("columns", "expected_name", "expected"),
    [
        (
            {"Kunde": [f"k{n}" for n in IDS], "Gruppe": repeat_values("Holdout", "Brief", "Brief")}
            | {
                "signup_date": TIMES,
                "past_purchase": repeat_values(0, 1),
                "Bought?": repeat_values("no", "yes"),
            }
            | {"spend": repeat_values(5.5, 7.5), "basket value": repeat_values(0, 9.5)},
            "experiment",
            {"arm": "Gruppe", "control": "Holdout", "customer_id": "Kunde"}
            | {"converted": "Bought?", "revenue": "basket value"},
        ),
        (
            {
                "memberNo": REPEATED_IDS,
                "campaign": repeat_values("may", "june"),
                "ordered": repeat_values(0, 1),
            }
            | {
                "is_holdout": repeat_values(True, False, False),
                "sent_on": TIMES,
                "ordered_at": TIMES,
            },
            "experiment",
            {"arm": "is_holdout", "control": "True", "customer_id": "memberNo"}
            | {"experiment_id": "campaign", "assigned_at": "sent_on", "converted": "ordered"},
        ),
        (
            {"id": IDS, "variant": repeat_values("A", "B"), "clicked": repeat_values(0, 1)},
            "experiment",
            {"arm": "variant", "customer_id": "id"},
        ),
        (
            {
                "id": IDS,
                "client_id": REPEATED_IDS,
                "order_date": TIMES,
                "total": repeat_values(9.5, 20),
            }
            | {"group": repeat_values("shoes", "hats")},
            "events",
            {"customer_id": "client_id", "occurred_at": "order_date", "revenue": "total"}
            | {"event_type": {"sql": "'purchase'"}},
        ),
        (
            {"ts": [1_767_225_600_000 + n for n in IDS], "visitorid": REPEATED_IDS, "itemid": IDS}
            | {"what": repeat_values("view", "addtocart", "remove_from_cart", "transaction")},
            "events",
            {"customer_id": "visitorid", "occurred_at": "ts", "event_type": "what"}
            | {"product_id": "itemid"}
            | {"event_types": {"purchase": ["transaction"], "product_view": ["view"]}},
        ),
    ],
)
def test_other_shapes_are_drafted(tmp_path, columns, expected_name, expected):
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
    name, settings, _ = run_init(tmp_path, tmp_path / "a.csv")
    assert (name, settings) == (expected_name, expected | {"file": "../a.csv"})


def test_what_the_file_cannot_settle_is_left_open(tmp_path):
    (tmp_path / "a.csv").write_text("variant,sent,a,b\nA,01/02/2026,0,1\nB,03/02/2026,1,0\n")
    *_, message = run_init(tmp_path, tmp_path / "a.csv")
    keys = re.findall(r"^  (\w+):", message.split("Left for you")[1], re.MULTILINE)
    assert keys == ["converted", "control", "date_order", "features", "split"]


def test_second_init_updates_the_package_and_keeps_the_settings(tmp_path):
    write_project(tmp_path, None)
    assert read_vars(tmp_path) == {"dataset": "my_shop", "demo": True}
    (tmp_path / "dbt_project.yml").write_text("name: edited")
    assert "Updated the package" in write_project(tmp_path, None)
    assert (tmp_path / "dbt_project.yml").read_text() == "name: edited"


def test_unrelated_project_is_not_overwritten(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: unrelated")
    with pytest.raises(OutputError, match="is not overwritten"):
        write_project(tmp_path, None)
    assert [path.name for path in tmp_path.iterdir()] == ["dbt_project.yml"]


def test_error_exits_with_its_message(tmp_path, monkeypatch):
    arguments = ["persuadable", "init", str(tmp_path / "shop"), str(tmp_path / "missing.csv")]
    monkeypatch.setattr("sys.argv", arguments)
    with pytest.raises(SystemExit, match="no file matches"):
        main()
