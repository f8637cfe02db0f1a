"""One row per check and subject. It exports the diagnostics, and has every blocking test."""

from typing import Any

from persuadable.dbt_runtime.decorator import dbt_model
from persuadable.dbt_runtime.settings import open_workspace
from persuadable.operations.publishing import Publisher
from persuadable.warehouse.protocol import Warehouse


@dbt_model
def model(dbt: Any, warehouse: Warehouse) -> Any:
    dbt.config(materialized="uplift_table")
    settings = dbt.ref("persuadable", "stg_uplift__settings")
    inputs = dbt.ref("persuadable", "int_uplift__inputs")
    release = dbt.ref("persuadable", "int_uplift__candidate_release")
    decisions = dbt.ref("persuadable", "int_uplift__candidate_decisions")
    first_experiment = dbt.ref("persuadable", "int_uplift__first_experiment_assignments")
    propensity_model = dbt.ref("persuadable", "int_uplift__propensity_model")
    uplift_model = dbt.ref("persuadable", "int_uplift__uplift_model")
    opt_outs = dbt.ref("persuadable", "int_uplift__opt_outs")
    tables = {}
    tables["checks"] = dbt.ref("persuadable", "uplift_checks")
    tables["rejects"] = dbt.ref("persuadable", "uplift_rejects")
    tables["cleaning_steps"] = dbt.ref("persuadable", "uplift_cleaning_steps")
    tables["experiment_results"] = dbt.ref("persuadable", "uplift_experiment_results")
    tables["effect_over_time"] = dbt.ref("persuadable", "uplift_effect_over_time")
    tables["subgroups"] = dbt.ref("persuadable", "uplift_subgroups")
    tables["balance"] = dbt.ref("persuadable", "uplift_balance")
    tables["qini"] = dbt.ref("persuadable", "uplift_qini")
    tables["leaderboard"] = dbt.ref("persuadable", "uplift_leaderboard")
    tables["deciles"] = dbt.ref("persuadable", "uplift_deciles")
    tables["drivers"] = dbt.ref("persuadable", "uplift_drivers")
    tables["plain_rules"] = dbt.ref("persuadable", "uplift_plain_rules")
    tables["segment_profiles"] = dbt.ref("persuadable", "uplift_segment_profiles")
    tables["policies"] = dbt.ref("persuadable", "uplift_policies")
    tables["profit_curve"] = dbt.ref("persuadable", "uplift_profit_curve")
    tables["list_summary"] = dbt.ref("persuadable", "uplift_list_summary")
    tables["ledger"] = dbt.ref("persuadable", "uplift_ledger")
    tables["campaign_returns"] = dbt.ref("persuadable", "uplift_campaign_returns")
    tables["contact_log"] = dbt.ref("persuadable", "uplift_contact_log")
    tables["propensity_quality"] = dbt.ref("persuadable", "uplift_propensity_quality")
    tables["propensity_reliability"] = dbt.ref("persuadable", "uplift_propensity_reliability")
    tables["feature_drift"] = dbt.ref("persuadable", "uplift_feature_drift")
    tables["bin_counts"] = dbt.ref("persuadable", "uplift_bin_counts")
    tables["score_drift"] = dbt.ref("persuadable", "uplift_score_drift")
    tables["models"] = dbt.ref("persuadable", "uplift_models")
    publisher = Publisher(open_workspace(warehouse, settings, dbt.this), inputs, release)
    return publisher.publish_diagnostics(
        tables, [propensity_model, uplift_model], decisions, first_experiment, opt_outs
    )
