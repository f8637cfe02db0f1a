"""A copied input keeps the rows of unchanged files, and always equals a fresh load."""

import pytest
from input_loading import create_loader, select_rows

HEADER = "customer_id,occurred_at,event_type\n"
COLUMNS = "input_row, raw_customer_id, occurred_at, event_name"


def write_day(directory, number, date=None, customer_id="a"):
    date = date or f"2026-01-{number:02}"
    rows = f"{customer_id},{date},page\nb,{date},purchase\nbot,{date},page\n"
    (directory / f"day{number}.csv").write_text(HEADER + rows)


def count_kept_rows(loader):
    """Loads again, checks the result, and counts the rows that were not parsed again."""
    loader.warehouse.replace(
        "uplift_loaded_events", "select * replace ('kept' as device) from uplift_loaded_events"
    )
    loader.load_all()
    fresh = create_loader(loader.project_directory, events=loader.settings.events)
    fresh.load_all()
    assert select_rows(loader, "events", COLUMNS) == select_rows(fresh, "events", COLUMNS)
    return select_rows(loader, "events", "device").count(("kept",))


def load_first_day(directory, date=None, **keys):
    write_day(directory, 1, date)
    loader = create_loader(directory, events={"file": "day*.csv", **keys})
    loader.load_all()
    return loader


@pytest.mark.parametrize(("where", "day_size"), [(None, 3), ("customer_id <> 'bot'", 2)])
def test_only_new_and_changed_files_are_parsed(tmp_path, where, day_size):
    loader = load_first_day(tmp_path, where=where)
    assert count_kept_rows(loader) == day_size
    write_day(tmp_path, 2)
    assert count_kept_rows(loader) == day_size
    write_day(tmp_path, 3)
    assert count_kept_rows(loader) == 2 * day_size
    write_day(tmp_path, 3, customer_id="c")
    assert count_kept_rows(loader) == 2 * day_size
    (tmp_path / "day3.csv").unlink()
    assert count_kept_rows(loader) == 0
    write_day(tmp_path, 1, customer_id="c")
    assert count_kept_rows(loader) == 0


@pytest.mark.parametrize("date", ["02/01/2026", "02/14/2026"], ids=["ambiguous", "other order"])
def test_a_date_order_is_inferred_from_all_files(tmp_path, date):
    loader = load_first_day(tmp_path, "01/13/2026" if date == "02/01/2026" else "2026-01-13")
    write_day(tmp_path, 2, date)
    assert count_kept_rows(loader) == 0


@pytest.mark.parametrize(
    "where", ["occurred_at < current_date", "customer_id in (select 'a')", "occurred_at < now()"]
)
def test_sql_that_depends_on_more_than_its_row_is_run_again(tmp_path, where):
    assert count_kept_rows(load_first_day(tmp_path, where=where)) == 0
