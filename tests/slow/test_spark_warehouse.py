"""What the adapter adds to plain Parquet tables."""

import shutil

import duckdb
import pyarrow as pa
import pytest
from both_engines import needs_spark

from persuadable.operations.output import OutputDirectory
from persuadable.sql import quote_literal
from persuadable.warehouse.protocol import WarehouseError

pytestmark = needs_spark
TEXTS = ["it's", 'a "b" `c`', "back\\slash\\", "${java:user.name}", "100%s", "two\nlines", "ünï"]


@pytest.fixture(scope="module")
def open_warehouse(tmp_path_factory):
    from persuadable.dbt_runtime.spark.session import connect
    from persuadable.warehouse.spark import SparkWarehouse

    spark = connect("local[2]", tmp_path_factory.mktemp("catalog"), ())
    spark.sql("create schema main")
    yield lambda directory: SparkWarehouse(
        spark, directory / "warehouse.duckdb", directory / "shop [1]", "main"
    )
    spark.stop()


def read_ids(warehouse, table="uplift_t"):
    query = f"select id from {warehouse.qualify(table)}"
    return sorted(warehouse.read_arrow(query)["id"].to_pylist())


def test_text_stays_text(open_warehouse, tmp_path):
    query = f"select {', '.join(f'{quote_literal(text)} as c{n}' for n, text in enumerate(TEXTS))}"
    assert list(open_warehouse(tmp_path).read_arrow(query).to_pylist()[0].values()) == TEXTS


def test_rows_are_added_and_deleted(open_warehouse, tmp_path):
    warehouse = open_warehouse(tmp_path)
    warehouse.create("uplift_t", pa.schema({"id": pa.int64(), "name": pa.string()}))
    warehouse.append("uplift_t", pa.table({"id": [1, 2], "name": ["a", None]}))
    warehouse.append("uplift_t", "select 'a' as name, 3 as id")
    warehouse.delete("uplift_t", "name = 'a' and id < 3")
    assert read_ids(warehouse) == [2, 3]
    warehouse.delete("uplift_t", "true")
    assert read_ids(warehouse) == []
    assert warehouse.list_tables() == {"uplift_t"}
    assert len(list(tmp_path.rglob("*.parts"))) == 1


def test_a_failed_write_leaves_the_old_rows(open_warehouse, tmp_path):
    warehouse = open_warehouse(tmp_path)
    warehouse.replace("uplift_t", "select 1 as id")
    failing = "select if(id < 9, id, raise_error('broken')) as id from range(0, 10, 1, 10)"
    for write in (warehouse.replace, warehouse.append):
        with pytest.raises(WarehouseError, match="broken"):
            write("uplift_t", failing)
        assert read_ids(warehouse) == [1]


def test_a_copied_warehouse_reads_its_own_files(open_warehouse, tmp_path):
    open_warehouse(tmp_path / "old").replace("uplift_t", "select 1 as id")
    shutil.copytree(tmp_path / "old", tmp_path / "new", symlinks=True)
    open_warehouse(tmp_path / "old").replace("uplift_t", "select 2 as id")
    assert read_ids(open_warehouse(tmp_path / "new")) == [1]


def test_state_moves_over_from_duckdb_once(open_warehouse, tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as earlier:
        earlier.execute("create table uplift_t as select 7::bigint as id")
    warehouse, schema = open_warehouse(tmp_path), pa.schema({"id": pa.int64()})
    warehouse.create("uplift_t", schema)
    warehouse.append("uplift_t", pa.table({"id": [8]}))
    warehouse.create("uplift_t", schema)
    assert read_ids(warehouse) == [7, 8]


def test_an_export_changes_between_a_directory_and_a_file(open_warehouse, tmp_path, monkeypatch):
    warehouse, path = open_warehouse(tmp_path), tmp_path / "output/uplift_contacts.parquet"
    warehouse.replace("uplift_t", "select cast(id as string) as customer_id from range(0, 6, 1, 3)")
    output = OutputDirectory(warehouse, path.parent, {path.stem})
    with monkeypatch.context() as patch, output.start_transaction() as transaction:
        patch.setattr("persuadable.warehouse.spark.SINGLE_FILE_BYTES", 0)
        transaction.write_table(path, f"select * from {warehouse.qualify('uplift_t')}")
    assert path.is_dir()
    assert (path.parent / "contacts.csv").read_text().split()[1:] == list("012345")
    with output.start_transaction() as transaction:
        transaction.delete_rows(path, "customer_id = '3'")
    assert path.is_file()
    assert sorted((path.parent / "contacts.csv").read_text().split()[1:]) == list("01245")
    assert len(list(path.parent.glob("*contacts*"))) == 2
