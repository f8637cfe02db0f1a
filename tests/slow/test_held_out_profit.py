"""The held-out interval of a list's profit, against the simulation's true effects."""

from campaigns import make_campaign
from dbt_project import DbtProject
from project_tables import build_table, read_table


def test_held_out_interval_covers_the_true_profit(tmp_path):
    covered_count = 0
    for seed in range(20):
        project = DbtProject(
            tmp_path / str(seed), value_per_conversion=25, contact_cost=1, budget=1_000
        )
        customers = make_campaign(6_000, seed + 100)
        customers["customer_id"] = "new" + customers.customer_id
        project.write_input("customers", customers, "customers.parquet")
        project.write_input(
            "experiment",
            make_campaign(12_000, seed),
            "campaign.parquet",
            features=["loyal", "keen"],
        )
        decisions = build_table(project, "int_uplift__candidate_decisions")
        contacts = decisions[decisions.decision == "contact"].merge(
            customers[["customer_id", "keen"]]
        )
        true_profit = (25 * 0.2 * (contacts.keen > 0) - 1).sum()
        policy = read_table(project, "int_uplift__policy_values").set_index("policy").loc["uplift"]
        assert true_profit >= 0.8 * 4_000
        assert policy.ci_low < contacts.expected_profit.sum() < policy.ci_high
        covered_count += policy.ci_low < true_profit < policy.ci_high
    assert covered_count >= 17
