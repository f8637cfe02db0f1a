"""The architecture's rules for the DAG."""

import functools
import re

import pytest
from dbt_project import ROOT, parse_package

from persuadable.operations.validation import CONTACT_COLUMNS

LAYERS = ["staging", "intermediate", "marts"]


@pytest.fixture(scope="module")
def models():
    nodes = parse_package().nodes.items()
    return {name: node for name, node in nodes if node.resource_type == "model"}


def list_parents(node, models):
    return [models[name] for name in node.depends_on.nodes if name in models]


def test_the_graph_is_small_and_seldom_changes_language(models):
    @functools.cache
    def count_crossings(name):
        node = models[name]
        return max(
            (
                count_crossings(parent.unique_id) + (parent.language != node.language)
                for parent in list_parents(node, models)
            ),
            default=0,
        )

    assert len(models) <= 110
    assert 0 < max(map(count_crossings, models)) <= 13


def test_no_model_reads_a_later_layer(models):
    edges = {
        (parent.fqn[1], node.fqn[1])
        for node in models.values()
        for parent in list_parents(node, models)
        if "operations" not in (parent.fqn[1], node.fqn[1])
    }
    assert ("staging", "marts") in edges
    assert [edge for edge in edges if LAYERS.index(edge[0]) > LAYERS.index(edge[1])] == []


def test_a_model_is_either_documented_or_named_as_private(models):
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for node in models.values():
        assert node.description, node.name
        is_private = node.name.startswith(("stg_uplift__", "int_uplift__"))
        assert is_private or re.search(rf"[`+]{node.name}\b", manual), node.name


def test_each_ref_is_a_literal_in_the_models_own_file(models):
    for node in models.values():
        # The hook of a gated table also reads the settings.
        names = {parent.name for parent in list_parents(node, models)} - {"stg_uplift__settings"}
        assert {
            name for name in names if not re.search(rf"['\"]{name}['\"]", node.raw_code)
        } == set()


def test_only_operations_can_write(models):
    """Every write needs a `Workspace`, or one of these methods of the warehouse."""
    writes = r"open_workspace|warehouse\.(append|create|delete|drop|ingest|replace|write)"
    writers = {node.fqn[1] for node in models.values() if re.search(writes, node.raw_code)}
    assert writers == {"operations"}


def test_every_check_has_a_test():
    nodes = parse_package().nodes.values()
    severities = {n.name: n.config.severity.lower() for n in nodes if n.resource_type == "test"}
    rules = (ROOT / "seeds/uplift_default_rules.csv").read_text().splitlines()[1:]
    names = [line.split(",")[0] for line in rules]
    names += ["covariate_balance_warning", "feature_drift_warning"]
    assert severities == dict.fromkeys(names, "error")


def test_the_reserved_export_columns_are_those_of_the_contacts(models):
    assert set(models["model.persuadable.uplift_contacts"].columns) == CONTACT_COLUMNS
