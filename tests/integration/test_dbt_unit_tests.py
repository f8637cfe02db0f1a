"""Runs the dbt unit tests and the key tests, which `uplift_unit_tests` enables."""

import json

import yaml
from dbt_project import ROOT, DbtProject


def test_unit_tests_and_key_tests_pass(tmp_path, monkeypatch):
    # The var changes the graph, so the shared manifest cannot be used.
    monkeypatch.setattr("dbt_project.parse_package", lambda has_events: None)
    DbtProject(tmp_path, unit_tests=True, demo_customers=3_000).build()

    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    passed = {result["unique_id"] for result in results if result["status"] == "pass"}
    expected = {
        f"unit_test.persuadable.{test['model']}.{test['name']}"
        for path in ROOT.glob("models/**/_unit_tests.yml")
        for test in yaml.safe_load(path.read_text())["unit_tests"]
    }
    assert expected
    assert expected <= passed
    assert any(".int_uplift__event_features_key" in unique_id for unique_id in passed)
