"""File formats, dialects and value formats."""

import csv
import gzip
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest
from input_loading import (
    CLEAN_CSV,
    CLEAN_ROWS,
    EXPERIMENT_COLUMNS,
    file_size,  # noqa: F401
    load_experiment,
    load_rows,
)

from persuadable.errors import ConfigurationError, InputError

with_both_sizes = pytest.mark.usefixtures("file_size")
HEADER = "customer_id,arm,converted,note\n"
BODY = "".join(f"{index},{'control' if index % 2 else 'email'},0,x\n" for index in range(1_000))
CLEAN_FRAME = pd.DataFrame(
    [row[:4] for row in CLEAN_ROWS], columns=["customer_id", "arm", "converted", "revenue"]
)
DIALECTS = {
    "clean": CLEAN_CSV,
    "byte order mark": CLEAN_CSV.encode("utf-8-sig"),
    "utf-16": CLEAN_CSV.encode("utf-16"),
    "cp1252": CLEAN_CSV.encode("cp1252"),
    "crlf": CLEAN_CSV.replace("\n", "\r\n"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "space after delimiter": CLEAN_CSV.replace(",", ", "),
    "decimal comma": CLEAN_CSV.replace(",", ";").replace("1234.5", "1.234,50 €"),
    "currency": CLEAN_CSV.replace("1234.5", '"$1,234.50"'),
    "yes and no": CLEAN_CSV.replace(",1,", ",Yes,").replace(",0,", ",no,"),
    "header case": CLEAN_CSV.replace("customer_id,arm", "Customer ID, ARM"),
    "float id": CLEAN_CSV.replace("8,", "8.0,"),
    "padded value": CLEAN_CSV.replace("9,café", "9, café "),
    "title and totals": "Spring campaign,,,\n\n" + CLEAN_CSV + ",,,\nTotal,,1,1234.5\n",
    "empty row": CLEAN_CSV + ",,,\n",
    "totals": CLEAN_CSV + "Total,,1,1234.5\n",
    "repeated header": CLEAN_CSV.replace("9,", "\ufeffcustomer_id,arm,converted,revenue\n9,"),
    "invisible padding": CLEAN_CSV.replace("9,café", "\u200b9\t,café\u00a0"),
    "decomposed accent": CLEAN_CSV.replace("9,café", "9,cafe\u0301"),
}


@with_both_sizes
@pytest.mark.parametrize("dialect", DIALECTS)
def test_csv_dialect_loads_the_same_rows(tmp_path, dialect):
    assert load_experiment(tmp_path, DIALECTS[dialect]) == CLEAN_ROWS


@with_both_sizes
@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.csv.gz", gzip.compress(CLEAN_CSV.encode(), mtime=0)),
        ("a.jsonl", CLEAN_FRAME.to_json(orient="records", lines=True)),
        ("a.parquet", CLEAN_FRAME.to_parquet()),
    ],
    ids=["gzip", "json lines", "parquet"],
)
def test_file_format_loads_the_same_rows(tmp_path, file_name, content):
    assert load_experiment(tmp_path, content, file_name=file_name) == CLEAN_ROWS


def test_workbook_table_is_found_after_a_cover_sheet_and_a_title(tmp_path):
    timestamp = datetime(2026, 3, 4, 9)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        cover = pd.DataFrame([["Spring campaign"]])
        cover.to_excel(workbook, sheet_name="Cover", header=False, index=False)
        rows = CLEAN_FRAME.rename(columns=str.title).assign(assigned_at=timestamp)
        rows.to_excel(workbook, sheet_name="Data", index=False, startrow=2)
    columns = f"{EXPERIMENT_COLUMNS}, assigned_at"
    assert load_rows(tmp_path, "experiment", {"file": "a.xlsx"}, columns) == [
        (*row, timestamp) for row in CLEAN_ROWS
    ]
    with pytest.raises(ConfigurationError, match=r'no sheet "Rows"\. It has "Cover", "Data"'):
        load_rows(tmp_path, "experiment", {"file": "a.xlsx", "sheet": "Rows"}, columns)


@with_both_sizes
def test_glob_aligns_columns_by_name_and_rejects_a_partial_column(tmp_path):
    (tmp_path / "1.csv").write_text("customer_id,arm,converted,revenue\n007,control,0,0\n")
    (tmp_path / "2.csv").write_text(
        "Revenue,arm,customer_id,converted\n1234.5,café,8,1\n0,café,9,0\n"
    )
    assert load_rows(tmp_path, "experiment", {"file": "*.csv"}, EXPERIMENT_COLUMNS) == CLEAN_ROWS
    (tmp_path / "3.csv").write_text("customer_id,arm,converted\n10,control,1\n")
    with pytest.raises(InputError, match=r'3\.csv lacks the column "revenue"'):
        load_rows(tmp_path, "experiment", {"file": "*.csv"}, "*")


def test_parquet_files_that_space_a_name_differently_are_rejected(tmp_path):
    CLEAN_FRAME.to_parquet(tmp_path / "one.parquet")
    CLEAN_FRAME.rename(columns={"customer_id": "customer id"}).to_parquet(tmp_path / "two.parquet")
    with pytest.raises(InputError, match=r"two\.parquet lacks the column"):
        load_rows(tmp_path, "experiment", {"file": "*.parquet"}, "*")


@with_both_sizes
@pytest.mark.parametrize(
    ("content", "expected_count"),
    [
        (HEADER + BODY + "1000,email,0," + "y" * 3_000_000 + "\n", 1_001),
        (HEADER + BODY + "Exported by the shop system\n", 1_000),
        ("Customers,,,\n" + HEADER + BODY, 1_000),
        ("sep=,\n" + HEADER + BODY, 1_000),
        (HEADER + BODY + '1000,email,0,"two\nlines"', 1_001),
    ],
    ids=["long last row", "footer", "padded title", "separator hint", "line break in a value"],
)
def test_every_data_row_is_readable(tmp_path, content, expected_count):
    assert load_experiment(tmp_path, content, "unreadable").count((None,)) == expected_count


@with_both_sizes
@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("10,control,maybe,0", 'converted is "maybe", which is not a number or a yes/no'),
        ("10,control,1,12,50", "the row has 5 values, but the header has 4"),
        ("10,control", "the row has 2 values, but the header has 4"),
        ("10,con\0trol,0,0", "the row holds a NUL byte"),
        ('10,control,0,"12', "the file ends inside a quoted value"),
        ("1.23457E+15,control,0,0", "an id that has lost digits"),
    ],
)
def test_unreadable_row_keeps_its_number_and_reason(tmp_path, row, reason):
    *rows, last = load_experiment(tmp_path, f"{CLEAN_CSV}{row}\n", "input_row, unreadable")
    assert rows == [(1, None), (2, None), (3, None)]
    assert last[0] == 4
    assert reason in last[1]


@with_both_sizes
def test_blank_values_are_null_rather_than_unreadable(tmp_path):
    assert load_experiment(tmp_path, f"{CLEAN_CSV}10,,,N/A\n")[-1] == ("10", None, None, None, None)


@with_both_sizes
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN_CSV.replace("8,café", '8,"café'), "stray quote on or after line 3"),
        (HEADER + BODY + '1000,email,0,"x\n1001,email,1,x\n', "stray quote on or after line 1002"),
        (CLEAN_CSV.replace(",", ";").replace("1234.5", "1.234"), '"1.234" .* Set decimal'),
        ("arm,converted,assigned_at\ncontrol,0,03/04/2026\n", "Set date_order"),
        ("arm,converted,Converted\ncontrol,0,1\n", "Rename one"),
        ("", "is empty"),
    ],
    ids=["stray quote", "late quote", "decimal mark", "date order", "duplicate name", "empty"],
)
def test_malformed_or_ambiguous_file_raises_input_error(tmp_path, content, message):
    with pytest.raises(InputError, match=f"^uplift_experiment: .*{message}"):
        load_experiment(tmp_path, content)


@with_both_sizes
def test_late_leading_zeros_and_yes_no_arms_stay_text(tmp_path):
    body = "".join(f"{index},{'No' if index % 2 else 'Yes'},0\n" for index in range(30_000))
    content = f"customer_id,arm,converted\n{body}007,No,0\n"
    rows = load_experiment(tmp_path, content, "raw_customer_id, arm_label")
    assert (rows[7], rows[8], rows[-1]) == (("7", "No"), ("8", "Yes"), ("007", "No"))


@with_both_sizes
@pytest.mark.parametrize(
    ("last_row", "date_order", "expected"),
    [("control,0,03/25/26\n", None, datetime(2026, 3, 4)), ("", "day_first", datetime(2026, 4, 3))],
)
def test_late_value_or_setting_determines_date_order(tmp_path, last_row, date_order, expected):
    content = "arm,converted,assigned_at\n" + "control,0,03/04/26\n" * 25_000 + last_row
    rows = load_experiment(tmp_path, content, "assigned_at", date_order=date_order)
    assert rows[0] == (expected,)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 15:30:00",
        "2026-03-14T15:30",
        "2026-03-14T14:30:00Z",
        "2026-03-14T14:30Z",
        "2026-03-14 14:30:00.000 UTC",
        "2026-03-14T09:30:00-05:00",
        "2026-03-14 09:30:00 -0500",
        "14/03/2026 15:30",
        "3/14/26 3:30 PM",
        "14.03.2026 15:30:00",
        "2026/03/14 15:30",
        "March 14, 2026 3:30 PM",
        "14-Mar-26 15:30",
        "Sat, 14 Mar 2026 14:30:00 GMT",
        "20260314153000",
        "20260314T143000Z",
        "1773498600",
        "1773498600000",
        "1773498600000000",
    ],
)
def test_timestamp_is_converted_to_utc(tmp_path, text):
    (tmp_path / "a.csv").write_text(f'customer_id,signed_up_at\na,"{text}"\n')
    spec = {"file": "a.csv"}
    rows = load_rows(tmp_path, "customers", spec, "signed_up_at", timezone="Europe/Paris")
    assert rows == [(datetime(2026, 3, 14, 14, 30),)]


@with_both_sizes
@pytest.mark.parametrize("seed", range(15))
def test_random_table_in_a_random_dialect_round_trips(tmp_path, seed):
    rng = random.Random(seed)
    expected = [
        (
            f"{rng.randrange(10**6):07}",
            datetime(2026, 1, 1) + timedelta(minutes=rng.randrange(300_000)),
            rng.randrange(-(10**7), 10**8) / 100,
            "é" + "".join(rng.choices("ab,;\t\"|' \n€", k=6)) + "z",
        )
        for _ in range(40)
    ]
    delimiter, has_decimal_comma = rng.choice(",;\t|"), rng.random() < 0.5
    date_format = rng.choice(
        ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %B %Y %H:%M"]
    )
    amount_format = rng.choice(["{:.2f}", "{:,.2f}", "€ {:,.2f}"])
    marks = str.maketrans(",.", ".," if has_decimal_comma else ",.")
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(
            file,
            delimiter=delimiter,
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        convert_case = rng.choice([str.upper, str.title, str])
        writer.writerow(map(convert_case, ["customer id", "occurred_at", "revenue", "event type"]))
        writer.writerows(
            (id_, time.strftime(date_format), amount_format.format(amount).translate(marks), name)
            for id_, time, amount, name in expected
        )
    columns = "raw_customer_id, occurred_at, revenue, event_name"
    assert load_rows(tmp_path, "events", {"file": "a.csv"}, columns) == expected


def test_cut_json_line_is_a_rejected_row(tmp_path):
    first, second, third = CLEAN_FRAME.to_json(orient="records", lines=True).splitlines()
    content = "\n".join([first, "\0", second, third[:20]])
    rows = load_experiment(tmp_path, content, "raw_customer_id, unreadable", "a.jsonl")
    reason = "the line is not a JSON object with values"
    assert rows == [("007", None), (None, reason), ("8", None), (None, reason)]


@with_both_sizes
def test_last_id_of_a_one_column_file_is_never_a_totals_row(tmp_path):
    (tmp_path / "a.csv").write_text("customer_id\na\nsum\n")
    rows = load_rows(tmp_path, "suppressions", {"file": "a.csv"}, "raw_customer_id")
    assert rows == [("a",), ("sum",)]
