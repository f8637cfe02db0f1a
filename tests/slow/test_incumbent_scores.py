"""A team's own scores on the leaderboard, the Qini chart and among the policies."""

import numpy as np
import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from project_tables import copy_project

ROWS = make_campaign(20_000).assign(
    oracle=lambda rows: rows.keen.where(rows.keen > -1),
    propensity=lambda rows: rows.loyal,
    reverse=lambda rows: -rows.keen,
)
SCORES = ["oracle", "propensity", "reverse"]
VALUE, CONTACT_COST, COUPON_COST = 25, 0.5, 2


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = DbtProject(
        tmp_path_factory.mktemp("incumbents"),
        value_per_conversion=VALUE,
        contact_cost=CONTACT_COST,
        coupon_cost=COUPON_COST,
        budget=6_000,
    )
    project.write_input("experiment", ROWS, "a.parquet", features=["*"], scores=SCORES)
    project.build()
    return project


def test_the_leaderboard_has_paired_differences_that_hold_the_truth(project):
    board = project.read_file("leaderboard").set_index("learner")
    for name, expected in {"oracle": 0.025, "propensity (yours)": 0, "reverse": -0.025}.items():
        row = board.loc[name]
        assert row.qini_ci_low - 0.003 < expected < row.qini_ci_high + 0.003
        assert row.qini_over_served == pytest.approx(row.qini - board.qini["auto"])
    oracle = board.loc["oracle"]
    paired_width = oracle.qini_over_served_ci_high - oracle.qini_over_served_ci_low
    # Independent estimates would give 1.41 times the width of one.
    assert paired_width < oracle.qini_ci_high - oracle.qini_ci_low
    assert board.qini_over_served_ci_high["reverse"] < 0
    assert board.is_served.sum() == 1


def test_a_score_is_no_feature(project):
    assert set(project.read_file("drivers").feature) == {"loyal", "keen", "noise"}


def test_the_curves_and_the_report_show_each_score(project):
    ends = project.read_file("qini").query("share_contacted == 1").set_index("ranking")
    assert set(ends.index) >= {"oracle", "propensity (yours)", "reverse", "uplift", "propensity"}
    assert np.ptp(ends.incremental_outcome) < 1e-6
    html = (project.output / "report.html").read_text()
    assert "Your scores against this model" in html
    assert html.count("propensity (yours)") >= 3


@pytest.mark.parametrize(
    ("policy", "column"),
    [("oracle", "oracle"), ("propensity (yours)", "propensity"), ("reverse", "reverse")],
)
def test_a_policy_has_the_true_size_and_profit_of_its_list(project, policy, column):
    policies = project.read_file("policies").set_index("policy")
    row, ranked = policies.loc[policy], ROWS.sort_values(column, ascending=False)
    uplift = 0.2 * (ranked.keen > 0)
    cost = CONTACT_COST + COUPON_COST * (0.25 + 0.15 * (ranked.loyal > 0) + uplift)
    is_listed = cost.cumsum() <= policies.cost["uplift"]
    assert row.cost == pytest.approx(policies.cost["uplift"])
    assert row.contacts == pytest.approx(is_listed.sum(), rel=0.03)
    margin = 0.75 * (row.ci_high - row.ci_low)
    assert row.profit == pytest.approx((VALUE * uplift - cost)[is_listed].sum(), abs=margin)


def test_a_score_that_only_one_arm_has_is_refused(project, tmp_path):
    project = copy_project(project, tmp_path)
    rows = ROWS.assign(oracle=ROWS.oracle.where(ROWS.arm == "email"))
    project.write_input("experiment", rows, "a.parquet")
    assert '"oracle" has a value for 84% of a treated arm' in project.build(succeeds=False)
