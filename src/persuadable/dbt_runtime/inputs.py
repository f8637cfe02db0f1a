"""Loads a build's inputs, which for the demo are simulated first."""

from dataclasses import replace

from persuadable.checks.results import CheckThreshold
from persuadable.config.parsing import check_rule_names
from persuadable.config.settings import Settings
from persuadable.dbt_runtime.settings import SettingsRow
from persuadable.demo.programme import TRUTH_SCHEMA, simulate_shop
from persuadable.demo.shop import CustomerType
from persuadable.logs import log_info
from persuadable.operations.erasure import DEMO_TABLES
from persuadable.operations.loading import FeatureDefinition, LoadResult, load_inputs
from persuadable.operations.workspace import Workspace


def load_build_inputs(
    workspace: Workspace,
    row: SettingsRow,
    customer_types: list[CustomerType],
    definitions: list[FeatureDefinition],
    default_rules: list[CheckThreshold],
) -> LoadResult:
    log_info("Simulating the demo's shop" if row.is_demo else "Reading the inputs")
    warehouse, settings = workspace.warehouse, Settings.model_validate_json(row.json)
    relations = {each.input_name: each.relation for each in row.input_relations}
    if row.is_demo:
        shop = simulate_shop(settings.demo_customers, settings.demo_scenario, customer_types)
        for name, table in DEMO_TABLES.items():
            warehouse.replace(table, getattr(shop, name))
            relations.setdefault(name, warehouse.qualify(table))
    else:
        for table in DEMO_TABLES.values():
            warehouse.drop(table)
        warehouse.create(DEMO_TABLES["truth"], TRUTH_SCHEMA)
    result = load_inputs(workspace, settings, relations, definitions)
    levels = {
        rule.check_name: [x for x in ("warn", "fail") if getattr(rule, f"{x}_at") is not None]
        for rule in default_rules
    }
    return replace(result, errors=[*result.errors, *check_rule_names(settings, levels)])
