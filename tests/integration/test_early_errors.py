"""Mistakes in the settings stop the build together, before the log is scanned."""

import pytest
from campaigns import make_campaign
from dbt_project import DbtProject
from event_logs import make_random_log

from persuadable.config.parsing import parse_settings
from persuadable.errors import ConfigurationError


def test_every_mistake_against_the_inputs_is_reported_at_once(tmp_path):
    project = DbtProject(tmp_path)
    project.write_input("events", make_random_log(0), "log.parquet")
    project.write_input(
        "experiment",
        make_campaign(1_000),
        features=["kene", "loyl"],
        metrics="vists",
        primary_metric="convertd",
        split={"control": 1, "mail": 1},
        train_on="spring",
    )
    log = project.build(
        succeeds=False,
        contact_cost={"letter": 1},
        coupon_cost={"emial": 1},
        learner="two_model",
        estimator={"name": "sklearn.Nothing"},
        thresholds={"drift": {"warn": 1}},
    )
    assert "There are 10 problems" in log
    features, others = ("kene", "loyl", "vists"), ("convertd", "mail", "spring", "emial", "drift")
    for name in features + others:
        assert f'"{name}"' in log
    tables = set(project.query("show tables").name)
    assert not tables & {"int_uplift__event_days", "int_uplift__assignments"}


def test_every_invalid_value_is_reported_at_once():
    experiment = {"file": "a.csv", "split": {"a": 1, "b": -1}, "planned_size": 1}
    with pytest.raises(ConfigurationError) as caught:
        parse_settings({"budget": -1, "learner": "atuo", "experiment": experiment})
    assert {message.split(":")[0] for message in caught.value.args} == {
        *("uplift_budget", "uplift_learner"),
        *("uplift_experiment.split.b", "uplift_experiment.planned_size"),
    }
