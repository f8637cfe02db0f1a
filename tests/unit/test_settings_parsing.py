"""Parsing and validation of the vars."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from persuadable.config.fields import Section
from persuadable.config.parsing import (
    check_rule_names,
    parse_context,
    parse_erase_ids,
    parse_settings,
)
from persuadable.config.settings import Settings
from persuadable.config.var_names import VAR_NAMES
from persuadable.errors import ConfigurationError
from persuadable.ingest.loader import INPUT_TYPES

ROOT = Path(__file__).parents[2]
FILE = {"file": "a.csv"}
LEVELS = {"sample_ratio": ["warn", "fail"], "id_match": ["warn"]}


def build_context(directory, values, **overrides):
    (directory / "dbt_project.yml").write_text("name: shop")
    context = {
        "package_version": version("persuadable"),
        "project_dir": str(directory),
        "vars": values,
        "command_line_vars": {},
        "relations": {},
        "is_standalone": False,
    }
    return yaml.safe_dump(context | overrides)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"learner": "two_modle"}, 'Did you mean "two_model"?'),
        ({"experiment": FILE | {"feature": ["x"]}}, 'Did you mean "features"?'),
        ({"experiment": FILE | {"columns": {"segment": "arm"}}}, "(ours: yours)"),
        ({"experiment": FILE | {"ref": "x"}}, "exactly one of file, ref and source"),
        ({"experiment": "a.csv"}, "uplift_experiment: expected a map"),
        ({"experiment": FILE | {"split": {"a": -1}}}, "uplift_experiment.split.a: "),
        ({"contact_cost": -1}, "uplift_contact_cost: "),
        ({"value_per_conversion": "$25"}, "valid number"),
        ({"contact_cost": {"email": "cheap"}}, "uplift_contact_cost.email: "),
        ({"as_of": "03/04/2026"}, "uplift_as_of: "),
        ({"as_of": "2999-01-01"}, "in the future"),
        ({"outcome": "visit"}, "'converted' or 'revenue', not 'visit'"),
        (
            {"outcome": "revenue", "events": FILE, "value_per_conversion": 5},
            "uplift_margin: set it",
        ),
        ({"retrain": True}, "'auto', 'always' or 'never'"),
        ({"holdback": 10}, "less than or equal to 0.5"),
        ({"events": FILE | {"preset": "GA4"}}, 'Did you mean "ga4"?'),
        ({"events": FILE | {"event_types": {"order_done": "purchase"}}}, "(ours: [yours])"),
        ({"events": {"source": "shop.events"}}, "uplift_events.source: "),
        ({"events": {"path": "a.csv"}}, '"path" is not a key here'),
        ({"accept": [{"check": "feature_drift", "reason": "x"}]}, '"until" is required'),
        ({"accept": {"check": "feature_drift"}}, "valid list"),
        ({"power": {"baseline": 5, "effect": 1}}, "as shares (0.05)"),
        ({"timezone": "Europe/Pariss"}, 'Did you mean "Europe/Paris"?'),
    ],
)
def test_invalid_setting_is_named_with_a_correction(values, message):
    with pytest.raises(ConfigurationError, match=re.escape(message)):
        parse_settings(values)


def test_labels_that_yaml_parsed_as_other_types_become_text():
    settings = parse_settings({"experiment": FILE | {"control": [False, 0], "split": {1: 1}}})
    assert settings.experiment.control == ["false", "0"]
    assert settings.experiment.split == {"1": 1}


def test_settings_round_trip_through_json():
    experiment = FILE | {"metrics": "visit", "columns": {"revenue": {"sql": "1"}}}
    settings = parse_settings({"experiment": experiment, "as_of": "2025-01-01", "sent": "r1"})
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"thresholds": {"sample_ration": {"fail": 0.1}}}, 'Did you mean "sample_ratio"?'),
        ({"thresholds": {"id_match": {"fail": 0.1}}}, "id_match has no fail threshold"),
        (
            {"accept": [{"check": "drift", "until": "2030-01-01", "reason": "A sale."}]},
            'uplift_accept: "drift" is not a check.',
        ),
    ],
)
def test_unknown_check_or_threshold_level_is_rejected(values, message):
    (actual,) = check_rule_names(parse_settings(values), LEVELS)
    assert message in actual


def test_context_resolves_directories_and_relations(tmp_path):
    values, relations = {"events": {"ref": "log"}, "output_dir": "out"}, {"events": "main.log"}
    context = parse_context(build_context(tmp_path, values, relations=relations, other_key=1))
    assert context.project_directory == tmp_path.resolve()
    assert context.output_directory == tmp_path.resolve() / "out"
    assert context.input_relations == relations


@pytest.mark.parametrize(
    ("values", "is_standalone", "is_demo"),
    [
        ({}, True, True),
        ({}, False, False),
        ({"demo": True}, False, True),
        ({"demo": False}, True, False),
        ({"demo": True, "events": FILE}, True, False),
    ],
)
def test_demo_supplies_default_economics(tmp_path, values, is_standalone, is_demo):
    values = values | {"contact_cost": 2}
    context = parse_context(build_context(tmp_path, values, is_standalone=is_standalone))
    assert context.is_demo is is_demo
    assert (context.settings.value, context.settings.contact_cost) == (25 if is_demo else None, 2)


def test_context_with_a_misspelt_var_is_rejected(tmp_path):
    message = 'uplift_lerner is not a setting. Did you mean "uplift_learner"?'
    with pytest.raises(ConfigurationError, match=re.escape(message)):
        parse_context(build_context(tmp_path, {}, command_line_vars={"uplift_lerner": "auto"}))


def test_version_mismatch_is_rejected(tmp_path):
    with pytest.raises(ConfigurationError, match=r"is version 9\.0, but the Python library is"):
        parse_context(build_context(tmp_path, {}, package_version="9.0"))


def test_erase_ids_are_parsed_but_never_serialised(tmp_path):
    context_yaml = build_context(tmp_path, {"erase": "0123"})
    assert parse_erase_ids(context_yaml) == ["0123"]
    assert "0123" not in parse_context(context_yaml).settings.model_dump_json()
    assert parse_erase_ids(build_context(tmp_path, {})) == []


@pytest.mark.parametrize("text", ["[0123]", "17850", "[a, 1_000]", "[no]", "[2026-01-01]", "['']"])
def test_erase_id_must_be_text(tmp_path, text):
    with pytest.raises(ConfigurationError, match=r"uplift_erase: .* not text.* Quote every id"):
        parse_erase_ids(build_context(tmp_path, {"erase": yaml.safe_load(text)}))


def test_dbt_package_and_library_have_the_same_version():
    project = yaml.safe_load((ROOT / "dbt_project.yml").read_text())
    assert project["version"] == version("persuadable")


def test_context_macro_lists_every_setting():
    macros = "".join(path.read_text() for path in ROOT.glob("macros/**/*.sql"))
    (names,) = re.findall(r"for name in \[([^\]]*)\] if var\.has_var", macros)
    assert set(re.findall(r"'(\w+)'", names)) == set(Settings.model_fields)


def test_every_setting_and_key_is_documented():
    manual = "".join(path.read_text() for path in ROOT.glob("docs/**/*.md"))
    sections = {*Section.__subclasses__(), *INPUT_TYPES.values()} - {Settings}
    keys = {key for section in sections for key in section.model_fields}
    fields = {name for input_type in INPUT_TYPES.values() for name in input_type.FIELDS}
    assert [name for name in [*VAR_NAMES, *keys, *fields] if f"`{name}`" not in manual] == []
