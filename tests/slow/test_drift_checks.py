"""Feature drift and event volume, from the inputs to the gate."""

import numpy as np
import pandas as pd
import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from event_logs import START, make_random_log
from project_tables import build_table, copy_project, read_check, read_table


def make_customers(size, seed):
    rows, generator = make_campaign(size, seed), np.random.default_rng(seed + 100)
    return rows.assign(
        flag=1 * (generator.random(size) < 0.05),
        city=generator.choice(["a", "b", "c"], size),
        constant=1.0,
    )


def list_failed_subjects(project):
    return project.query("from uplift_checks where status = 'fail'").subject.tolist()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """One model, and 200 customers from the distribution that it was trained on."""
    project = DbtProject(tmp_path_factory.mktemp("drift"), dataset="shop")
    project.write_input("experiment", make_customers(8_000, 0), "a.parquet", features=["*"])
    project.write_input("customers", make_customers(200, 1), "customers.parquet")
    project.build()
    return project


@pytest.fixture
def project(trained, tmp_path):
    return copy_project(trained, tmp_path)


def test_two_hundred_unchanged_customers_raise_no_alarm(trained):
    assert set(read_table(trained, "uplift_feature_drift").status) == {"pass"}


def test_outlier_does_not_hide_a_shift_and_an_emptied_feature_fails(project):
    rows = make_customers(5_000, 1).assign(loyal=lambda rows: rows.loyal + 1, keen=np.nan)
    rows.loc[0, "loyal"] = 1_000
    project.write_input("customers", rows, "customers.parquet")
    project.build_models("uplift_checks")
    psi = read_table(project, "uplift_feature_drift").set_index("feature").psi
    assert np.isfinite(psi).all()
    assert psi["loyal"] == pytest.approx(0.9, abs=0.1)
    counts = project.query("from uplift_bin_counts where feature = 'loyal'")
    assert counts.customer_count.sum() == 5_000
    assert list_failed_subjects(project) == ["keen", "loyal"]


def test_each_changed_feature_fails_and_no_other(project):
    rows = make_customers(5_000, 1).assign(
        flag=lambda rows: 1 * (rows.noise > 0.25),
        keen=lambda rows: rows.keen.where(rows.noise > 0),
        city=lambda rows: rows.city.where(rows.noise < 0.52, "new"),
        constant=lambda rows: 1.0 + (rows.noise > 0),
    )
    project.write_input("customers", rows, "customers.parquet")
    project.build_models("uplift_checks")
    assert np.isfinite(read_table(project, "uplift_feature_drift").psi).all()
    assert list_failed_subjects(project) == ["city", "constant", "flag", "keen"]


def test_failure_can_be_accepted_until_a_date_or_given_another_threshold(project):
    rows = make_customers(5_000, 1).assign(flag=lambda rows: 1 * (rows.noise > 0.25))
    project.write_input("customers", rows, "customers.parquet")
    acceptance = {
        "check": "feature_drift",
        "subject": "flag",
        "reason": "A new loyalty scheme",
        "until": "2999-01-01",
    }
    inapplicable = [acceptance | {"until": "2020-01-01"}, acceptance | {"subject": "keen"}]
    project.build(accept=inapplicable, succeeds=False)
    assert list_failed_subjects(project) == ["flag"]
    assert "acceptance ended on 2020-01-01" in read_check(project, "feature_drift").message

    for _ in range(2):
        project.build(accept=[acceptance])
    assert read_table(project, "uplift_acceptance_log").reason.tolist() == ["A new loyalty scheme"]

    project.build_models("uplift_checks", thresholds={"feature_drift": {"fail": 5}})
    assert read_check(project, "feature_drift").status == "warn"


def test_losing_nine_in_ten_events_fails_event_volume(tmp_path):
    def check_volume(rows, as_of):
        project.write_input("events", rows, "log.parquet")
        project.build_models("uplift_checks", as_of=as_of)
        return read_check(project, "event_volume")

    project = DbtProject(tmp_path)
    rows = make_random_log(0, days=42, burst_count=6_000, customer_count=500)
    rows = rows[rows.occurred_at < START + pd.Timedelta(days=42)]
    assert check_volume(rows, "2025-02-17").status == "pass"
    thinned = rows[(rows.occurred_at < "2025-02-14") | (rows.index % 10 == 0)]
    assert check_volume(thinned, "2025-02-17").status == "fail"
    assert tuple(check_volume(rows, None)[["subject", "status"]]) == ("freshness", "warn")


def test_five_hundred_features_are_binned_within_500_megabytes(tmp_path, monkeypatch):
    monkeypatch.setenv("UPLIFT_MEMORY", "500MB")
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(2_000, 500))).add_prefix("x")
    project = DbtProject(tmp_path)
    project.write_input("experiment", make_campaign(2_000).join(noise), "a.parquet", features="x*")
    assert len(build_table(project, "uplift_balance")) == 500
