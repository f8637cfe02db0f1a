"""Several campaigns in one project: their lists, their returns and the scopes of the gate."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from dbt_project import ROOT, DbtProject
from programme import CAMPAIGNS, is_in_holdout, simulate_programme, write_programme
from project_tables import copy_project
from shop import Shop

from persuadable import load_model

PROGRAMME = simulate_programme(6_000)
RUNBOOK = (ROOT / "docs/runbook.md").read_text()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("programme"), learner="two_model_logistic")
    write_programme(project, PROGRAMME)
    project.build()
    return project


def read_list(project, name="contacts"):
    return pd.read_csv(project.output / f"{name}.csv")


def test_each_campaign_has_its_own_list_within_its_limits(shop):
    contacts = read_list(shop).merge(PROGRAMME.customers, on="customer_id", suffixes=("", "_input"))
    winback = contacts[contacts.campaign == "winback"]
    assert set(contacts.campaign) == {"newsletter", "winback"}
    assert contacts.customer_id.is_unique
    assert contacts.groupby("campaign").release_id.first().is_unique
    assert set(winback.segment) == {"lapsed"}
    assert 0.98 * 900 < winback.cost.sum() <= 900
    assert (contacts.email == contacts.email_input).all()
    assert read_list(shop, "contacts/winback").customer_id.tolist() == winback.customer_id.tolist()
    assert (shop.output / "released.txt").read_text().split() == ["newsletter", "winback"]
    assert load_model(shop.output, "winback").arms_ == ["winback"]


def test_each_customer_has_one_decision_and_the_holdout_is_left_alone(shop):
    decisions = shop.read_file("decisions")
    assert sorted(decisions.customer_id) == sorted(PROGRAMME.customers.customer_id)
    assert shop.get_check("global_holdout").status == "pass"
    assert ((decisions.decision == "holdout") == decisions.customer_id.map(is_in_holdout)).all()


def test_the_returns_hold_the_truth_and_add_up(shop):
    returns = shop.read_file("campaign_returns").set_index(["period", "campaign"])
    whole = returns.loc["all"]
    truth = PROGRAMME.true_revenue[whole.index]
    assert len(whole) == 4
    assert truth.between(whole.incremental_revenue_ci_low, whole.incremental_revenue_ci_high).all()
    assert whole.send_count.to_dict() == {
        "all_campaigns": 15,
        "cart_trigger": 1,
        "newsletter": 13,
        "winback": 1,
    }
    assert whole.spend["all_campaigns"] == pytest.approx(whole.spend[list(CAMPAIGNS)].sum())
    months = returns.loc[["2026-01", "2026-02", "2026-03"]].groupby("campaign").sum()
    for name in ("spend", "incremental_revenue", "incremental_profit"):
        assert months[name].to_dict() == pytest.approx(returns.loc["2026-Q1"][name].to_dict())


def test_a_harm_costs_money_in_the_returns_and_in_the_list(shop):
    row = shop.read_file("campaign_returns").query("campaign == 'newsletter' and period == 'all'")
    harm_cost = 10 * PROGRAMME.experiment.unsubscribed.sum()
    expected = 20 * row.incremental_conversions - row.spend - harm_cost
    assert row.incremental_profit.item() == pytest.approx(expected.item())
    costs = shop.query("select distinct campaign, harm_cost from int_uplift__candidate_scores")
    assert dict(costs.values) == pytest.approx({"newsletter": 0.04, "winback": 0}, abs=0.005)


def test_a_customers_own_value_decides_the_list_and_the_returns(tmp_path):
    shop = Shop(tmp_path)
    # The setting's value of 10 stands for an empty one.
    rows = shop.customers.assign(value=[0.5, 40, None, 40] * (len(shop.customers) // 4))
    columns = {"value_per_conversion": "value"}
    shop.write_input("customers", rows[["customer_id", "keen", "value"]], columns=columns)
    shop.build(exploration=0)
    contacts = shop.read_file("contacts").merge(rows, on="customer_id").fillna({"value": 10})
    gain = (contacts.expected_profit + contacts.cost) / contacts.uplift / contacts.value
    assert set(contacts.value) == {10, 40}
    assert gain.tolist() == pytest.approx([gain[0]] * len(gain), rel=0.01)
    means = (rows.converted * rows.value.fillna(10)).groupby(rows.arm).mean()
    expected = (rows.arm == "email").sum() * (means["email"] - means["control"] - 1)
    assert shop.read_file("campaign_returns").incremental_profit.item() == pytest.approx(expected)


def run_upload_recipe(project):
    """The runbook's recipe, around a build that restores this one's file and fails."""
    recipe = re.search(r"rm -f output/released.*?exit \$status", RUNBOOK, re.DOTALL)[0]
    stubs = "cp output/released.txt built; dbt() { cp built output/released.txt; false; }"
    script = f'{stubs}\nupload() {{ echo "$1"; }}\n{recipe}'
    done = subprocess.run(["sh", "-c", script], cwd=project.directory, capture_output=True)
    return done.returncode, done.stdout.decode().split()


def test_a_failed_campaign_keeps_its_list_while_the_others_publish(shop, tmp_path):
    project = copy_project(shop, tmp_path)
    earlier = read_list(project, "contacts/winback")
    # The kept release must also outlive the warehouse.
    project.warehouse.unlink()
    campaigns = CAMPAIGNS | {
        "winback": CAMPAIGNS["winback"] | {"split": {"winback": 9, "control": 1}}
    }
    log = project.build(campaigns=campaigns, succeeds=False)
    assert "A failed check holds back" in log
    assert set(project.read_file("checks").query("status == 'fail'").scope) == {"winback"}
    pd.testing.assert_frame_equal(read_list(project, "contacts/winback"), earlier)
    contacts = read_list(project)
    assert set(contacts.campaign) == {"newsletter"}
    assert len(contacts) > len(read_list(shop, "contacts/newsletter"))
    assert run_upload_recipe(project) == (1, ["output/contacts/newsletter.csv"])
    assert set(project.read_file("scores").campaign) == {"newsletter", "winback"}

    opted_out = earlier.customer_id[:1]
    project.write_input("suppressions", opted_out.to_frame())
    shutil.move(project.settings["events"]["file"], tmp_path / "moved")
    project.build(succeeds=False)
    shutil.move(tmp_path / "moved", project.settings["events"]["file"])
    assert opted_out.item() not in set(read_list(project, "contacts/winback").customer_id)


def test_a_sent_list_counts_toward_the_frequency_cap_and_joins_its_campaign(shop, tmp_path):
    project, sent = copy_project(shop, tmp_path), read_list(shop, "contacts/winback")
    confirmation = {"release": sent.release_id[0], "at": project.settings["as_of"]}
    campaigns = {name: each | {"contact_gap_days": 0} for name, each in CAMPAIGNS.items()}
    project.build(sent=confirmation, campaigns=campaigns, frequency_cap={"contacts": 1, "days": 1})
    decisions = project.read_file("decisions").set_index("customer_id")
    assert set(decisions.reason[sent.customer_id]) == {"at the frequency cap"}
    assert project.read_file("ledger")[["campaign", "contacts"]].values.tolist() == [
        ["winback", len(sent)]
    ]


def test_a_listed_holdout_is_kept_off_the_lists_and_its_earlier_contacts_warn(shop, tmp_path):
    project, members = copy_project(shop, tmp_path), read_list(shop)[["customer_id"]].head(200)
    project.settings["holdout"] = None
    project.write_input("holdout", members, starts_at="2026-01-01")
    project.build()
    assert set(project.read_file("decisions").query("decision == 'holdout'").customer_id) == set(
        members.customer_id
    )
    contacts = PROGRAMME.experiment.query("arm != 'control'").merge(members)
    assert tuple(project.get_check("global_holdout")[["status", "value"]]) == (
        "warn",
        len(contacts),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"audience": "orders_84d = = 0"}, "uplift_campaigns.winback.audience is not valid SQL"),
        ({"audience": "ordrs_84d = 0"}, "uplift_campaigns.winback.audience is not valid SQL"),
        ({"experiments": ["winback_*", "cart"]}, '"cart" matches the campaigns'),
    ],
)
def test_a_bad_campaign_stops_the_build_before_any_fit(shop, tmp_path, change, message):
    project = copy_project(shop, tmp_path)
    campaigns = CAMPAIGNS | {"winback": CAMPAIGNS["winback"] | change}
    assert message in project.run_model("cleaning_steps", campaigns=campaigns, succeeds=False)


def test_an_unmatched_experiment_warns_and_an_empty_campaign_says_why(shop, tmp_path):
    project = copy_project(shop, tmp_path)
    campaigns = CAMPAIGNS | {"cart_trigger": {"experiments": "none", "contact_cost": 1}}
    assert "No experiment_id matches this campaign" in project.build(campaigns=campaigns)
    assert tuple(project.get_check("campaign_match")[["subject", "status"]]) == ("cart", "warn")
    assert "unassigned" in set(project.read_file("experiment_results").campaign)
    assert set(read_list(project).campaign) == {"newsletter", "winback"}
