"""One build of the demo at the README's size, which no test here changes."""

import re
import shutil

import pytest
from campaigns import make_targeted_campaign
from dbt_project import ROOT, DbtProject

AMOUNT = r"\$[\d,]+|[\d.]+ points"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = DbtProject(tmp_path_factory.mktemp("demo"))
    project.log = project.build()
    project.run("compile", "--select", "resource_type:analysis")
    return project


def run_analysis(demo, name):
    return demo.query(next((demo.directory / "target").rglob(f"{name}.sql")).read_text())


def parse_numbers(text):
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


@pytest.mark.parametrize("name", [path.stem for path in (ROOT / "analyses").glob("*.sql")])
def test_every_analysis_gives_an_answer(demo, name):
    assert len(run_analysis(demo, name))


def test_targeting_by_uplift_beats_propensity(demo):
    buyers = run_analysis(demo, "demo_targeting").iloc[0]
    assert buyers.top_by_uplift >= 0.9 * buyers.everyone
    assert buyers.top_by_uplift >= 1.5 * buyers.top_by_propensity


def test_the_scores_order_the_hidden_types(demo):
    key = run_analysis(demo, "demo_answer_key").set_index("customer_type")
    assert key.customer_count.sum() == 60_000
    assert key.predicted_uplift.idxmax() == "persuadable"
    assert key.predicted_uplift["sleeping_dog"] < 0


def test_all_four_types_are_named(demo):
    key = run_analysis(demo, "demo_answer_key")
    assert len(key) == 4
    assert key.share_named_rightly.min() > 0.4


def test_anonymous_browsing_is_stitched_and_never_listed(demo):
    stitched, anonymous = parse_numbers(demo.get_check("identity_stitching").message)
    assert stitched > 5
    assert anonymous > 2
    assert demo.read_file("decisions").customer_id.str.fullmatch(r"c\d+").all()


def test_the_worked_quarter_quotes_the_demo(demo):
    manual = (ROOT / "docs/quarter.md").read_text()
    printed = parse_numbers(" ".join(re.findall(AMOUNT, (demo.output / "report.html").read_text())))
    quoted = parse_numbers(" ".join(re.findall(AMOUNT, manual)))
    assert len(quoted) > 10
    assert [x for x in quoted if not any(abs(x - y) < 0.02 * x for y in printed)] == []
    assert len(demo.query(re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1])) == 5
    assert demo.log.rstrip().endswith("report.html")


def test_the_steady_shop_raises_no_alarm(demo):
    assert set(demo.read_file("checks").status) <= {"pass", "skipped"}
    drift = demo.read_file("feature_drift")
    assert drift.period.nunique() >= 12
    assert drift.psi[drift.status != "monitored"].max() < 0.05
    assert drift.query("is_latest and feature == 'tenure_days'").psi.item() > 0.25
    weeks = demo.read_file("score_drift").query("score == 'propensity'").tail(13)
    assert weeks.share_above_cutoff.between(0.09, 0.11).all()
    assert (weeks.mean_predicted - weeks.mean_observed).abs().max() < 0.01


def test_blocked_real_data_leaves_no_demo_score(demo, tmp_path):
    shutil.copytree(demo.directory, tmp_path, dirs_exist_ok=True)
    project = DbtProject(tmp_path)
    project.write_input("experiment", make_targeted_campaign(), features=["loyal"])
    project.build(succeeds=False)
    for name in ("scores", "propensity", "contacts"):
        assert project.read_file(name).empty
        assert project.query(f"from uplift_{name}").empty
    assert (project.output / "earlier/demo/uplift_scores.parquet").exists()


def test_the_returns_and_the_ledger_are_filled(demo):
    returns = demo.read_file("campaign_returns").query("period == 'all'").set_index("campaign")
    assert len(returns) == 5
    assert returns.incremental_profit_ci_low["newsletter"] > 0
    assert returns.incremental_conversions_ci_low["cart_trigger"] > 0
    assert returns.incremental_profit_ci_high["cart_trigger"] < 0
    (sent,) = demo.read_file("ledger").itertuples()
    assert sent.delivered_profit_ci_low < sent.promised_profit < sent.delivered_profit_ci_high
    assert set(demo.read_file("contacts").campaign) == {"promotion", "winback"}
