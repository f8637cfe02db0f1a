"""One build of a small demo, which no test here changes."""

import json
import re

import duckdb
import pytest
from dbt_project import ROOT, DbtProject, parse_package


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("demo"), demo_customers=4_000)
    project.build()
    project.run("docs", "generate")
    return project


def read_compiled_sql(project, directory):
    paths = (project.directory / "target/compiled/persuadable" / directory).rglob("*.sql")
    return {path.stem: path.read_text() for path in paths if ".yml" not in path.parent.name}


def test_each_compiled_model_runs_and_reads_only_what_dbt_knows(demo):
    manifest = parse_package()
    nodes = {node.name: node for node in manifest.nodes.values()}
    relations = {name: n.relation_name for name, n in (manifest.nodes | manifest.sources).items()}
    models = read_compiled_sql(demo, "models")
    assert len(models) == len(list((ROOT / "models").rglob("*.sql")))
    with duckdb.connect(demo.warehouse) as connection:
        for name, sql in models.items():
            assert connection.sql(sql).limit(1).to_arrow_table().num_columns, name
            declared = {relations[parent] for parent in nodes[name].depends_on.nodes}
            read = set(re.findall(r'"warehouse"\."main"\."\w+"', sql))
            assert read <= declared | {nodes[name].relation_name}, name


def test_the_catalog_covers_every_model_and_source(demo):
    catalog, manifest = (
        json.loads((demo.directory / "target/catalog.json").read_text()),
        parse_package(),
    )
    built = {n for n, node in manifest.nodes.items() if node.resource_type in ("model", "seed")}
    assert set(catalog["nodes"]) == built
    assert set(catalog["sources"]) == set(manifest.sources)


def test_every_exported_column_is_documented_with_its_type(demo):
    paths = list(demo.output.glob("*.parquet"))
    assert len(paths) == 30
    for path in paths:
        columns = parse_package().nodes[f"model.persuadable.{path.stem}"].columns.values()
        documented = ", ".join(
            f'null::{c.data_type} as "{c.name}"' for c in columns if c.description
        )
        expected, actual = (duckdb.sql(sql) for sql in (f"select {documented}", f"from '{path}'"))
        assert (actual.columns, actual.types) == (expected.columns, expected.types), path.stem
        assert f"`{path.stem}`" in (ROOT / "docs/outputs.md").read_text()


def test_the_serving_file_has_every_table_in_the_format_of_duckdb_1(demo):
    with duckdb.connect(demo.output / "uplift.duckdb", read_only=True) as serving:
        tables = {name for (name,) in serving.sql("show tables").fetchall()}
        tags = serving.sql("select tags from duckdb_databases() where not internal").fetchall()[0][
            0
        ]
    assert tables == {path.stem for path in demo.output.glob("*.parquet")}
    assert "v1.0.0" in tags["storage_version"]
