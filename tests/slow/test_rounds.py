"""The simulated shop builds a list, sends it, observes the outcomes and retrains, every week."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from dbt_project import ROOT, DbtProject
from project_tables import build_table, read_table

from persuadable.demo.shop import OPENED_AT, CustomerType, draw_customers, simulate_week

CUSTOMER_COUNT, INITIAL_WEEK_COUNT = 30_000, 5


class WeeklyShop(DbtProject):
    def __init__(self, directory):
        events = {"file": directory / "week*.parquet"}
        super().__init__(directory, events=events, value_per_conversion=25, contact_cost=1)
        self.week, self.true_profits = 0, []
        types = pd.read_csv(ROOT / "seeds/uplift_demo_types.csv").to_dict("records")
        self.traits = draw_customers(CUSTOMER_COUNT, [CustomerType(**row) for row in types])
        for _ in range(INITIAL_WEEK_COUNT):
            self.write_week(0)

    def write_week(self, uplift):
        events = simulate_week(self.traits, self.week, uplift)
        pq.write_table(events, self.directory / f"week{self.week}.parquet")
        self.week += 1

    def send_list(self, file_name, has_effect=True):
        """Confirms the published list, simulates the next week, and builds."""
        listed = pd.read_csv(self.output / file_name)
        is_emailed = np.isin(self.traits["customer_id"], listed.customer_id)
        self.true_profits.append((25 * has_effect * self.traits["uplift"][is_emailed] - 1).sum())
        self.run_model("sendings", sent={"release": listed.release_id[0], "at": listed.as_of[0]})
        self.write_week(is_emailed * has_effect * self.traits["uplift"])
        self.build()


def test_first_experiment_then_three_lists_then_a_campaign_that_stops_working(tmp_path):
    shop = WeeklyShop(tmp_path)
    shop.build()
    assert shop.read_file("scores").empty
    needed_count = read_table(shop, "int_uplift__first_experiment_design").needed_count.item()
    assert len(shop.read_file("first_experiment")) == needed_count // 2
    assert 'has no list "r0"' in shop.run_model("sendings", sent="r0", succeeds=False)

    shop.send_list("first_experiment.csv")
    assert shop.read_file("first_experiment").empty
    for _ in range(3):
        contacts = shop.read_file("contacts")
        same_day = build_table(shop, "int_uplift__candidate_decisions", sent=contacts.release_id[0])
        reasons = same_day.reason[same_day.customer_id.isin(contacts.customer_id)]
        assert set(reasons) == {"contacted recently"}
        shop.send_list("contacts.csv")

    ledger = shop.read_file("ledger")
    assert ledger.delivered_profit_ci_low.lt(shop.true_profits).all()
    assert ledger.delivered_profit_ci_high.gt(shop.true_profits).all()
    training_data = json.loads(read_table(shop, "int_uplift__uplift_model").data.item())
    assert len(training_data["experiments"]) == 4
    checks = shop.read_file("checks").query(
        "check_name in ('sample_ratio', 'covariate_balance', 'ledger_shortfall')"
    )
    assert checks.status.tolist() == ["pass"] * 9

    expected = read_table(shop, "uplift_experiment_results")
    contact_log = {"file": shop.output / "uplift_contact_log.parquet"}
    results = build_table(shop, "uplift_experiment_results", experiment=contact_log)
    pd.testing.assert_series_equal(results.effect, expected.effect)

    for _ in range(2):
        shop.send_list("contacts.csv", has_effect=False)
    assert shop.get_check("ledger_shortfall").status == "warn"


def test_three_rounds_of_two_campaigns_stay_valid_experiments(tmp_path):
    shop = WeeklyShop(tmp_path)
    ids, generator = shop.traits["customer_id"], np.random.default_rng(0)
    uplifts = {"email": shop.traits["uplift"], "letter": shop.traits["coupon_uplift"]}
    costs = {"email": 1, "letter": 2}
    campaign = generator.choice(list(costs), CUSTOMER_COUNT)
    arm = np.where(generator.random(CUSTOMER_COUNT) < 0.5, campaign, "control")
    rows = pd.DataFrame({"customer_id": ids, "experiment_id": campaign, "arm": arm})
    shop.write_input(
        "experiment", rows.assign(assigned_at=OPENED_AT + pd.Timedelta(weeks=shop.week))
    )
    shop.settings["campaigns"] = {
        name: {"contact_cost": cost, "budget": 2_000 * cost} for name, cost in costs.items()
    }
    shop.write_week(sum((arm == name) * uplift for name, uplift in uplifts.items()))
    shop.build()

    true_profits = {}
    for _ in range(3):
        contacts, total_uplift = shop.read_file("contacts"), 0
        assert contacts.customer_id.is_unique
        for (name, release_id), listed in contacts.groupby(["campaign", "release_id"]):
            uplift = np.isin(ids, listed.customer_id) * uplifts[name]
            true_profits[release_id] = 25 * uplift.sum() - costs[name] * len(listed)
            total_uplift += uplift
        shop.write_week(total_uplift)
        sent_at = contacts.as_of[0]
        shop.build(sent=[{"release": each, "at": sent_at} for each in set(contacts.release_id)])

    ledger = shop.read_file("ledger")
    truth = ledger.release_id.map(true_profits)
    assert ledger.campaign.value_counts().to_dict() == {"email": 3, "letter": 3}
    # Two of six 95% intervals miss in 3% of runs.
    assert truth.between(ledger.delivered_profit_ci_low, ledger.delivered_profit_ci_high).sum() >= 5
    checks = shop.read_file("checks").query("check_name in ('sample_ratio', 'covariate_balance')")
    assert checks.status.tolist() == ["pass"] * 16
    training_data = read_table(shop, "int_uplift__uplift_model").data.map(json.loads)
    assert [len(each["experiments"]) for each in training_data] == [4, 4]
