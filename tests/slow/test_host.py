"""Persuadable as a package in someone else's project, with its own schemas, aliases and targets."""

import shutil

import pytest
import yaml
from dbt_project import ROOT
from shop import Shop

MODEL_CONFIGS = {
    "+materialized": "table",
    "persuadable": {
        "marts": {"release": {"+schema": "crm", "uplift_contacts": {"+alias": "mailing"}}},
        "intermediate": {"scoring": {"+schema": "scoring"}},
        "operations": {"+schema": "operations"},
    },
}


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    """Built from a `ref` and a `source`. The target `ci` shares its warehouse file."""
    shop = Shop(tmp_path_factory.mktemp("host") / "my shöp").create_host(models=MODEL_CONFIGS)
    profile = yaml.safe_load((ROOT / "profiles.yml").read_text())
    targets = profile["persuadable"]["outputs"]
    targets["duckdb"]["threads"] = 4
    targets["ci"] = targets["duckdb"] | {"schema": "ci"}
    shop.write_yaml("profiles.yml", profile)
    people = {"name": "people", "config": {"external_location": str(shop.write_customers())}}
    shop.write_yaml("models/sources.yml", {"sources": [{"name": "crm", "tables": [people]}]})
    (shop.directory / "models/campaign.sql").write_text(
        "{{ config(materialized='view') }} "
        f"from read_csv('{shop.settings['experiment']['file']}', all_varchar = true)"
    )
    shop.settings["experiment"] = {"ref": "campaign", "features": "keen"}
    shop.settings["thresholds"] = {"sample_ratio": {"warn": 1}}
    shop.settings["customers"] = {"source": ["crm", "people"]}
    shop.log = shop.run("build", "--warn-error")
    shutil.copytree(shop.directory / "target", shop.directory / "production")
    shutil.copytree(shop.directory, shop.directory.with_name("snapshot"))
    return shop


@pytest.fixture
def host(production):
    """Restored in place after each test, since the host's files name their own paths."""
    yield production
    shutil.rmtree(production.directory)
    shutil.copytree(production.directory.with_name("snapshot"), production.directory)


def test_a_host_builds_under_warn_error_although_a_check_warns(host):
    assert host.get_check("sample_ratio").status == "warn"
    assert "unit test" not in host.log
    assert len(host.read_file("scores")) == len(host.customers)


def test_a_full_refresh_leaves_the_state_alone(host):
    state = host.read_state()
    log = host.run("build", "--full-refresh")
    assert "WARN 1 sample_ratio" in log
    assert "Fitting" not in log
    assert host.read_state() == state


def test_another_target_cannot_replace_the_release_unasked(host):
    files, contacts = (
        host.read_output_bytes(),
        host.query("from uplift_state_contacts order by all"),
    )
    log = host.run("build", "--target", "ci", succeeds=False)
    assert 'belongs to the state of target "duckdb"' in log
    assert host.read_output_bytes() == files
    host.run("run", "--target", "ci", "--select", "+uplift_erasure", take_over_output=True)
    assert host.query("from ci.uplift_state_contacts order by all").equals(contacts)


def test_a_deferred_build_writes_nothing_in_production(host, tmp_path):
    files, state = host.read_output_bytes(), host.read_state()
    (model,) = host.directory.glob("dbt_packages/**/uplift_checks.sql")
    model.write_text(model.read_text() + "-- modified\n")
    selection = ["--select", "state:modified+", "--state", str(host.directory / "production")]
    log = host.run(
        "build", "--target", "ci", "--defer", *selection, output_dir=tmp_path, succeeds=False
    )
    assert "its settings were deferred" in log
    assert (host.read_output_bytes(), host.read_state()) == (files, state)


def test_erasure_covers_every_schema_and_alias_and_nothing_of_the_hosts(host):
    customer_id = next(each for each in host.read_list().customer_id if "@" in each)
    assert "warehouse.main_crm.mailing" in host.find_traces(customer_id)
    host.query(f"create table uplift_notes as select '{customer_id}' as customer_id")
    host.query(f"copy uplift_notes to '{host.output}/uplift_notes.parquet'")
    (host.output / ".x.part").touch()
    hosts_own = {"warehouse.main.uplift_notes", f"'{host.output}/uplift_notes.parquet'"}
    host.erase(customer_id)
    assert host.find_traces(customer_id) == hosts_own

    rows = host.customers.astype({"converted": str})
    rows.loc[rows.customer_id == customer_id, "converted"] = "unreadable"
    rows.to_csv(host.directory / "experiment.csv", index=False)
    host.build()
    assert host.find_traces(customer_id) == hosts_own
    assert (host.output / ".x.part").exists()


def test_a_misspelt_var_in_vars_yml_stops_the_build(host):
    host.write_yaml("vars.yml", {"vars": {"uplift_supressions": {"file": "never.csv"}}})
    assert 'Did you mean "uplift_suppressions"? It is in vars.yml' in host.build(succeeds=False)
