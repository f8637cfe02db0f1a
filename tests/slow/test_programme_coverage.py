"""How often the intervals of `uplift_campaign_returns` hold the truth. `pytest -s` prints it."""

import duckdb
import pandas as pd
from dbt_project import DbtProject
from programme import simulate_programme, write_programme
from project_tables import build_table, read_table

from persuadable.experiment.returns import build_returns_table

CUSTOMER_COUNT, NEWSLETTER_EFFECT, RUN_COUNT = 6_000, 0.006, 200
# The models between the inputs and the returns, whose compiled SQL each run executes again.
MODELS = [
    "stg_uplift__experiment",
    *(f"int_uplift__{name}" for name in ("assignments", "logged_outcomes")),
    *(f"int_uplift__{name}_aggregates" for name in ("send", "holdout")),
]


def compute_returns(project, connection, programme):
    programme.experiment.to_parquet(project.settings["experiment"]["file"])
    connection.register("orders", programme.events)
    connection.execute(
        "create or replace view int_uplift__order_events as select customer_id, true as is_order, "
        "epoch_us(occurred_at) as occurred_us, revenue from orders"
    )
    for name in MODELS:
        sql = next((project.directory / "target/compiled").rglob(f"{name}.sql")).read_text()
        connection.execute(f"create or replace table {name} as {sql}")
    queries = [
        "from int_uplift__send_aggregates where grain = 'arm'",
        "from int_uplift__send_aggregates where grain = 'measure'",
        "from int_uplift__holdout_aggregates where measure <> 'breaches'",
    ]
    tables = (connection.sql(query).to_arrow_table() for query in queries)
    return build_returns_table(*tables, invalid_ids=()).to_pandas()


def test_the_intervals_hold_the_truth_and_weak_sends_pool_into_a_clear_answer(tmp_path):
    project = DbtProject(tmp_path)
    write_programme(project, simulate_programme(CUSTOMER_COUNT, 0, NEWSLETTER_EFFECT))
    built = build_table(project, "uplift_campaign_returns")
    results = read_table(project, "uplift_experiment_results")
    verdicts = results.query("campaign == 'newsletter' and metric == 'revenue'").verdict
    assert (verdicts == "inconclusive").sum() >= 12

    runs = []
    with duckdb.connect(project.warehouse) as connection:
        for seed in range(RUN_COUNT):
            programme = simulate_programme(CUSTOMER_COUNT, seed, NEWSLETTER_EFFECT)
            returns = compute_returns(project, connection, programme)
            if seed == 0:
                pd.testing.assert_series_equal(returns.spend, built.spend)
                pd.testing.assert_series_equal(
                    returns.incremental_revenue_ci_low, built.incremental_revenue_ci_low
                )
            whole = returns.query("period == 'all'").set_index("campaign")
            low, high = whole.incremental_revenue_ci_low, whole.incremental_revenue_ci_high
            holds_truth = programme.true_revenue[whole.index].between(low, high)
            runs.append(pd.DataFrame({"holds_truth": holds_truth, "is_clear": low > 0}))
    shares = pd.concat(runs).groupby(level=0).mean()
    print(f"\n{shares}")
    assert len(shares) == 4
    assert shares.holds_truth.min() >= 0.9
    assert shares.is_clear["newsletter"] >= 0.9
