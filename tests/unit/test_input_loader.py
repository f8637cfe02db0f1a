"""The relations that the loader creates, their columns, and their summary."""

from dataclasses import asdict

import pandas as pd
import pyarrow as pa
import pytest
from input_loading import (
    CLEAN_CSV,
    create_loader,
    file_size,  # noqa: F401
    load_experiment,
    load_rows,
    load_strictly,
    select_rows,
)

from persuadable.errors import ConfigurationError, InputError
from persuadable.ingest.files import get_file_version
from persuadable.ingest.loader import INPUT_TYPES
from persuadable.ingest.summary import UserColumn, summarise_inputs
from persuadable.ingest.urls import strip_credentials
from persuadable.operations.validation import check_inputs
from persuadable.warehouse.duckdb import DuckDBWarehouse

TIMESTAMPS = [pd.Timestamp("2026-01-01")]
EVENTS = {"customer_id": "a", "occurred_at": TIMESTAMPS, "event_type": "purchase"}
ANONYMOUS_EXPERIMENT = {"arm": ["control"], "converted": 1, "age": 30}
JOINABLE_EXPERIMENT = {"arm": "control", "customer_id": "a", "assigned_at": TIMESTAMPS}


@pytest.fixture
def write_input(tmp_path):
    """Writes `values` to a Parquet file, and returns the input setting that reads it."""

    def write(name, values, **keys):
        pd.DataFrame(values).to_parquet(tmp_path / f"{name}.parquet")
        return {"file": f"{name}.parquet", **keys}

    return write


def list_true_flags(loader):
    summary = summarise_inputs(loader.settings, loader.load_all())
    return {name for name, value in asdict(summary).items() if value is True}


def test_absent_inputs_are_empty_relations(tmp_path):
    loader = create_loader(tmp_path)
    inputs = loader.load_all()
    assert list(inputs) == list(INPUT_TYPES)
    for name, loaded in inputs.items():
        assert (loaded.table, loaded.location, loaded.fields) == (f"uplift_loaded_{name}", None, [])
        assert select_rows(loader, name, "raw_customer_id, unreadable") == []


def test_typed_parquet_is_a_view_and_text_is_a_copy(tmp_path, write_input):
    loader = create_loader(tmp_path, events=write_input("events", EVENTS))
    path = tmp_path / "events.parquet"
    for occurred_at, is_copy in ((TIMESTAMPS, False), (["2026-01-01"], True), (TIMESTAMPS, False)):
        write_input("events", EVENTS | {"occurred_at": occurred_at})
        events = loader.load_all()["events"]
        assert (events.is_copy, events.location) == (is_copy, "events.parquet")
        assert ("uplift_loaded_events" in loader.warehouse.list_tables()) == is_copy
        assert events.file_versions == ({} if is_copy else {str(path): get_file_version(path)})
        assert select_rows(loader, "events", "occurred_at") == [(TIMESTAMPS[0],)]


def test_consent_from_a_relation_is_copied(tmp_path):
    relations = {"customers": "crm", "suppressions": "crm"}
    loader = create_loader(
        tmp_path, relations, customers={"ref": "crm"}, suppressions={"source": ["shop", "crm"]}
    )
    loader.warehouse.replace("crm", pa.table({"customer_id": [7], "contactable": [False]}))
    inputs = loader.load_all()
    loader.warehouse.drop("crm")
    assert (inputs["customers"].location, inputs["suppressions"].location) == ("crm", "shop.crm")
    assert select_rows(loader, "customers", "raw_customer_id, contactable") == [("7", 0)]
    assert select_rows(loader, "suppressions", "raw_customer_id") == [("7",)]


def test_raw_copy_is_dropped_after_a_successful_load(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN_CSV)
    loader = create_loader(tmp_path, experiment={"file": "a.csv"})
    loader.load_all()
    assert loader.warehouse.list_tables() == {
        "uplift_loaded_experiment",
        "uplift_loaded_experiment_files",
    }


@pytest.mark.usefixtures("file_size")
@pytest.mark.parametrize(
    ("keys", "error_type", "message"),
    [
        ({"file": "b.csv"}, InputError, r'no file matches .*b\.csv.* holds "a\.csv"'),
        ({"file": "."}, InputError, "is a directory"),
        ({"where": "nothing = 1"}, InputError, "cannot be read.*nothing"),
        ({"where": "arm::int = 1"}, InputError, "cannot be read.*control"),
        ({"columns": {"arm": "group"}}, ConfigurationError, 'no column "group" .* are "id", "arm"'),
        ({"features": ["age"]}, ConfigurationError, 'no column "age" for features'),
        ({"features": ["x*"]}, ConfigurationError, r'"x\*" under features matches none'),
        ({"metrics": []}, ConfigurationError, "there is no outcome"),
    ],
)
def test_failed_load_names_the_input_and_leaves_no_raw_copy(tmp_path, keys, error_type, message):
    (tmp_path / "a.csv").write_text("id,arm,visits\n1,control,0\n")
    loader = create_loader(tmp_path, experiment={"file": "a.csv", "metrics": ["visits"]} | keys)
    with pytest.raises(error_type, match=f"^uplift_experiment.*{message}"):
        load_strictly(loader)
    assert not any("raw" in table for table in loader.warehouse.list_tables())


def test_ephemeral_model_is_rejected(tmp_path):
    loader = create_loader(tmp_path, {"events": "__dbt__cte__log"}, events={"ref": "log"})
    with pytest.raises(ConfigurationError, match="ephemeral model cannot be an input"):
        loader.load_all()


def test_user_sql_receives_numbers_from_a_text_file(tmp_path):
    rows = load_experiment(
        tmp_path,
        "id,arm,units,price\n007,control,10,2.5\n8,mail,9,1\n9,mail,1,1\n",
        "raw_customer_id, raw_revenue",
        columns={"customer_id": "id", "revenue": {"sql": "units * price"}},
        where="units > 2",
    )
    assert rows == [("007", 25), ("8", 9)]


def test_feature_pattern_skips_fields_metrics_and_exclusions(tmp_path, write_input):
    spec = write_input(
        "experiment",
        ANONYMOUS_EXPERIMENT | {"noise": 1, "visit": 0, "spend": 1.0, "Zip Code": 1234},
        features=["*"],
        exclude=["no*"],
        categorical=["zip_code"],
        metrics=["visit"],
        columns={"revenue": {"sql": "2 * spend"}},
    )
    experiment = create_loader(tmp_path, experiment=spec).load_all()["experiment"]
    # Stored models hold these column names.
    assert experiment.features == [
        UserColumn("age", "feature_age_7d637d", "number", "experiment", ["default"]),
        UserColumn("Zip Code", "feature_zipcode_a332cd", "label", "experiment", ["default"]),
    ]
    assert [metric.name for metric in experiment.metrics] == ["visit"]
    assert experiment.fields == ["arm", "converted", "revenue"]


def test_event_features_are_numeric_columns(tmp_path, write_input):
    features = {"units": "Quantity", "doubled": {"sql": "2 * Quantity"}}
    spec = write_input("events", EVENTS | {"Quantity": 3}, features=features)
    loader = create_loader(tmp_path, events=spec)
    assert loader.load_all()["events"].features == [
        UserColumn(name, f"own_{name}", "number", "events") for name in features
    ]
    assert select_rows(loader, "events", "own_units, own_doubled") == [(3, 6)]


def test_customers_inherit_the_feature_kinds_of_the_experiment(tmp_path, write_input):
    (tmp_path / "customers.csv").write_text("customer_id,age\na,old\nb,2\n")
    experiment = write_input("experiment", ANONYMOUS_EXPERIMENT, features=["age"])
    loader = create_loader(tmp_path, experiment=experiment, customers={"file": "customers.csv"})
    assert loader.load_all()["customers"].features == []
    assert select_rows(loader, "customers", "feature_age_7d637d, unreadable_feature") == [
        (None, 'age is "old", which is not a number or a yes/no'),
        (2, None),
    ]


def test_consent_loads_when_customers_lack_an_experiment_feature(tmp_path, write_input):
    loader = create_loader(
        tmp_path,
        experiment=write_input("experiment", ANONYMOUS_EXPERIMENT, features=["age"]),
        customers=write_input("customers", {"customer_id": ["a"], "contactable": "no"}),
    )
    with pytest.raises(ConfigurationError, match='uplift_customers: there is no column "age"'):
        load_strictly(loader)
    assert loader.load_contactable().fields == ["customer_id", "contactable"]
    assert select_rows(loader, "customers", "raw_customer_id, contactable") == [("a", 0)]


@pytest.mark.parametrize(("where", "expected_count"), [(None, 3), ("(select true)", 1)])
def test_partition_queries_return_the_rows_of_the_whole_query(
    tmp_path, write_input, monkeypatch, where, expected_count
):
    splits = {}

    def record_split(warehouse, table, query, split_query, must_copy):
        splits[table] = split_query()
        return False

    monkeypatch.setattr("persuadable.ingest.tables.PARTITION_ROWS", 2)
    monkeypatch.setattr(DuckDBWarehouse, "ingest", record_split)
    spec = write_input("suppressions", {"customer_id": list("abcde")}, where=where)
    loader = create_loader(tmp_path, suppressions=spec)
    loaded = loader.load_suppressions()
    parts = [loader.warehouse.read_arrow(query) for query in splits[loaded.table]]
    assert len(parts) == expected_count
    assert pa.concat_tables(parts) == loader.warehouse.read_arrow(loaded.query)


def test_summary_of_an_experiment_without_ids(tmp_path, write_input):
    experiment = write_input("experiment", ANONYMOUS_EXPERIMENT)
    assert list_true_flags(create_loader(tmp_path, experiment=experiment)) == {
        "has_experiment",
        "experiment_has_converted",
        "lists_row_numbers",
    }


def test_summary_of_an_experiment_whose_outcomes_are_in_the_log(tmp_path, write_input):
    loader = create_loader(
        tmp_path,
        experiment=write_input("experiment", JOINABLE_EXPERIMENT),
        events=write_input("events", EVENTS | {"revenue": 5}),
        customers=write_input("customers", {"customer_id": ["a"], "contactable": 1}),
        outcome="revenue",
    )
    assert list_true_flags(loader) == {
        "has_experiment",
        "has_events",
        "has_customers",
        "experiment_has_customer_id",
        "experiment_has_assigned_at",
        "customers_has_contactable",
        "is_experiment_joinable",
        "can_train_on_sent_lists",
        "experiment_awaits_log",
    }


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"outcome": "revenue"}, "map uplift_experiment.columns.revenue"),
        ({"suppressions": {"file": "ids.parquet"}}, "uplift_suppressions cannot be applied"),
        ({"customers": {"file": "ids.parquet", "features": "tier"}}, "experiment that has no ids"),
    ],
)
def test_settings_that_the_inputs_cannot_support(tmp_path, write_input, values, message):
    write_input("ids", {"customer_id": ["a"], "tier": 1})
    experiment = write_input("experiment", ANONYMOUS_EXPERIMENT)
    loader = create_loader(tmp_path, experiment=experiment, **values)
    inputs = loader.load_all()
    (error,) = check_inputs(loader.settings, inputs, summarise_inputs(loader.settings, inputs))
    assert message in error


def test_a_punctuated_contactable_header_is_still_consent(tmp_path):
    (tmp_path / "a.csv").write_text("customer_id,Contactable?\na,no\nb,yes\n")
    assert load_rows(tmp_path, "customers", {"file": "a.csv"}, "contactable") == [(0,), (1,)]


def test_concatenated_suppression_exports_lose_no_id(tmp_path):
    (tmp_path / "a.csv").write_text("customer_id\na\nb\ncustomer_id,reason\nc,bounced\n")
    rows = load_rows(tmp_path, "suppressions", {"file": "a.csv"}, "raw_customer_id")
    assert {("a",), ("b",), ("c",)} <= set(rows)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("cookie", ["1234567890.1767225601", "12.50"]),
        ("coalesce(account, cookie)", ["1234567890.1767225601", "17"]),
        (
            "case when price > 9 then 'c' || cookie else cookie end",
            ["c1234567890.1767225601", "12.50"],
        ),
        ("nullif(trim(cookie::varchar), '')", ["1234567890.1767225601", "12.50"]),
        ("if(cookie > 100, 'large', cookie)", ["large", "12.50"]),
        ("coalesce(account, 0) + 1000", ["1000", "1017"]),
        ("round(price)", ["11", "2"]),
    ],
)
def test_id_that_an_expression_passes_on_keeps_every_digit(tmp_path, sql, expected):
    content = (
        "cookie,account,price,arm,converted\n1234567890.1767225601,NA,10.5,a,0\n12.50,17,2,b,0\n"
    )
    rows = load_experiment(
        tmp_path, content, "raw_customer_id", columns={"customer_id": {"sql": sql}}
    )
    assert [customer_id for (customer_id,) in rows] == expected


@pytest.mark.parametrize(
    ("values", "expected_kind"),
    [
        (["F"] * 92 + ["M"] * 8, "label"),
        (["F"] * 25_000 + ["M"], "label"),
        (["Y"] * 92 + ["N"] * 7 + [""], "number"),
        (["30"] * 98 + ["78 or older", "inf"], "number"),
    ],
    ids=["mostly F", "sorted", "yes and no", "odd numbers"],
)
def test_feature_kind_is_inferred_and_no_value_rejects_a_row(tmp_path, values, expected_kind):
    (tmp_path / "a.csv").write_text("arm,converted,x\n" + "".join(f"a,0,{v}\n" for v in values))
    loader = create_loader(tmp_path, experiment={"file": "a.csv", "features": "x"})
    assert loader.load_all()["experiment"].features[0].kind == expected_kind
    assert set(select_rows(loader, "experiment", "unreadable")) == {(None,)}


@pytest.mark.parametrize("name", ["events.parquet", "*.csv.gz"])
def test_url_is_handed_to_duckdb_and_copied(tmp_path, name):
    pd.DataFrame(EVENTS).to_parquet(tmp_path / "events.parquet")
    pd.DataFrame(EVENTS).to_csv(tmp_path / "events.csv.gz", index=False)
    loader = create_loader(tmp_path / "elsewhere", events={"file": f"{tmp_path.as_uri()}/{name}"})
    assert loader.load_all()["events"].is_copy
    assert select_rows(loader, "events", "raw_customer_id, occurred_at") == [("a", TIMESTAMPS[0])]


def test_data_set_name_holds_no_credentials():
    url = "https://user:secret@example.com/a.csv?signature=1"
    assert strip_credentials(url) == "https://example.com/a.csv"


@pytest.mark.parametrize(
    ("relation", "is_copy"), [("memory.main.log", False), ("recent", True), ("live.main.log", True)]
)
def test_live_relation_is_read_once(tmp_path, relation, is_copy):
    loader = create_loader(tmp_path, {"events": relation}, events={"ref": "log"})
    loader.warehouse.replace("log", pa.table(pd.DataFrame(EVENTS)))
    loader.warehouse._execute(
        "attach ':memory:' as live; create table live.log as from log; "
        "create view recent as from live.log"
    )
    assert loader.load_all()["events"].is_copy == is_copy
    loader.warehouse._execute("delete from live.log")
    assert select_rows(loader, "events", "raw_customer_id") == [("a",)]
