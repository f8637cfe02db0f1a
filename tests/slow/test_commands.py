"""What shows only in a process of its own, or takes a fresh parse of the project."""

import re
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from campaigns import make_campaign
from dbt_project import ROOT, DbtProcess, DbtProject
from event_logs import make_random_log
from shop import Shop

from persuadable.cli import write_project


def test_retry_publishes_only_a_build_that_selected_every_model(tmp_path):
    project = DbtProcess(tmp_path)
    project.write_input("experiment", make_campaign(2_000), features="keen")
    (obstacle := project.output / ".uplift_scores.parquet.part").mkdir(parents=True)
    assert "uplift_scores.parquet cannot be written" in project.build(succeeds=False)
    obstacle.rmdir()
    project.run("retry")
    assert len(project.read_file("scores")) == 2_000
    project.run("run", "--select", "uplift_scores", succeeds=False)
    assert "did not select every model" in project.run("retry", succeeds=False)


def test_a_readout_imports_neither_lightgbm_nor_scikit_learn(tmp_path):
    project = DbtProcess(tmp_path)
    project.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    project.write_input("experiment", make_campaign())
    imported = set(re.findall(r"import time:.*\| +(\S+)", project.build()))
    assert "persuadable.uplift.training" in imported
    assert not imported & {"lightgbm", "sklearn"}


def test_a_reserved_database_name_is_one_message(tmp_path):
    project = DbtProcess(tmp_path)
    project.environment["UPLIFT_DATABASE"] = str(tmp_path / "temp.duckdb")
    log = project.build(succeeds=False)
    assert log.count('DuckDB reserves the database name "temp"') == 1
    assert "Traceback" not in log


def test_dbt_finds_the_package_before_and_after_deps_and_an_upgrade(tmp_path):
    project = DbtProcess(tmp_path)
    project.project_directory = tmp_path
    write_project(tmp_path, None)
    assert "uplift_scores" in project.run("ls")
    project.run("deps")
    write_project(tmp_path, None)
    assert "uplift_scores" in project.run("ls")


def test_an_edited_or_added_feature_is_recomputed_for_every_week(tmp_path):
    def edit_file(pattern, old, new):
        (path,) = tmp_path.glob(f"dbt_packages/**/{pattern}")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    project = DbtProject(tmp_path).create_host()
    project.write_input("events", make_random_log(0, days=70), "log.parquet")
    project.build_models("uplift_features")
    before = project.query("from uplift_features order by all")
    edit_file("int_uplift__event_features.sql", "/ 6e7 as", "/ 3e7 as")
    sums = "('hits', 'event_count', 7), ('events', "
    edit_file("int_uplift__feature_totals.sql", "('events', ", sums)
    edit_file("uplift_feature_definitions.csv", "\nevents,", "\nhits,,7,Events\nevents,")
    project.build_models("uplift_features")
    after = project.query("from uplift_features order by customer_id, as_of")
    before = before.sort_values(["customer_id", "as_of"], ignore_index=True)
    assert before.as_of.nunique() > 4
    assert after.minutes_28d.tolist() == pytest.approx((2 * before.minutes_28d).tolist())
    assert after.hits_28d.equals(before.events_28d)


def test_a_changed_schema_finds_the_state(tmp_path):
    shop = Shop(tmp_path).create_host()
    shop.build()
    shop.confirm()
    mailed_ids = set(shop.read_list().customer_id)
    with (tmp_path / "dbt_project.yml").open("a") as project_file:
        project_file.write("models: {persuadable: {+schema: uplift}}\n")
    assert "Fitting" not in shop.build()
    assert not mailed_ids & set(shop.read_list().customer_id)


def test_a_bi_tool_can_hold_the_serving_file_through_a_build(tmp_path):
    shop = Shop(tmp_path)
    shop.build()
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); print(flush=True); input(); "
        "print(len(c.sql('from uplift_contacts')))"
    )
    contact_count, command = len(shop.read_list()), [sys.executable, "-c", script]
    with subprocess.Popen(
        [*command, shop.output / "uplift.duckdb"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as reader:
        reader.stdout.readline()
        shop.build(max_contacts=100)
        assert int(reader.communicate("\n")[0]) == contact_count
    assert 0 < len(shop.read_listed_ids()) <= 100 < contact_count


def test_the_readmes_hillstrom_command(tmp_path, data):
    readme = (ROOT / "README.md").read_text()
    additions, shown = (
        re.search(rf"```{x}\n(.*?)```", readme, re.DOTALL)[1] for x in ("yaml", "text")
    )
    write_project(tmp_path, data / "hillstrom.csv")
    path = tmp_path / "dbt_project.yml"
    document, added = yaml.safe_load(path.read_text()), yaml.safe_load(additions)
    added["uplift_experiment"] |= document["vars"]["uplift_experiment"]
    project = DbtProcess(tmp_path)
    log = project.run(
        "build",
        "--quiet",
        **{name.removeprefix("uplift_"): value for name, value in added.items()}
        | {"experiment": added["uplift_experiment"] | {"file": data / "hillstrom.csv"}},
    )
    assert shown.splitlines()[0] in log
    results = project.read_file("experiment_results").set_index(["metric", "arm"]).sort_index()
    assert results.treated_count["visit"].tolist() == [21_307, 21_387]
    assert set(results.control_count) == {21_306}
    totals = (results.treated_mean * results.treated_count).round()
    assert (totals["visit"].tolist(), totals["converted"].tolist()) == ([3_894, 3_238], [267, 189])
    assert results.treated_mean["revenue"].tolist() == pytest.approx([1.422617, 1.077202], abs=1e-6)
    assert results.control_mean.iloc[::2].tolist() == pytest.approx(
        [122 / 21_306, 0.652789, 2_262 / 21_306], abs=1e-6
    )
    assert len(project.read_file("scores")) == 128_000
    assert len(pd.read_csv(project.output / "contacts.csv")) <= 16_000
