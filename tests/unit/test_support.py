"""Customers unlike the training rows, and features that are missing only at scoring."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from model_training import simulate_experiment
from targeting import fit_version, score_customers

from persuadable.ml.encoding import Encoding
from persuadable.ml.frames import infer_feature_specs
from persuadable.ml.support import Support


def draw_customers(size, seed):
    """Everyone visited by at least one channel."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.uniform(20, 40, size),
            "spend": random.lognormal(3, 1, size),
            "orders": 1.0 + random.poisson(1, size),
            "app_visits": 1.0 * random.poisson(1, size),
            "days_since_order": random.uniform(2, 28, size),
            "region": random.choice(["north", "south"], size),
        }
    )
    return rows.assign(web_visits=1.0 * random.poisson(1, size) + (rows.app_visits == 0))


def find_unlike(training, audience):
    encoding = Encoding.from_table(pa.table(training), infer_feature_specs(training))
    features, customers = (encoding.transform(pa.table(rows)) for rows in (training, audience))
    support = Support.from_features([], encoding, features, np.ones(features.shape[1]))
    support = Support.model_validate_json(support.model_dump_json())
    return ~support.compute_mask(
        encoding, customers, support.find_sparse_cells(encoding, customers)
    )


@pytest.mark.parametrize("size", [400, 5_000, 50_000])
def test_like_customers_are_supported(size):
    assert find_unlike(draw_customers(size, 0), draw_customers(20_000, 1)).mean() < 0.005


@pytest.mark.parametrize(
    "values",
    [{"age": 60}, {"orders": 0}, {"region": "west"}, {"app_visits": 0, "web_visits": 0}],
    ids=str,
)
def test_unlike_customers_are_found(values):
    audience = draw_customers(10_000, 1)
    audience.loc[:999, list(values)] = list(values.values())
    is_unlike = find_unlike(draw_customers(5_000, 0), audience)
    assert is_unlike[:1_000].all()
    assert is_unlike[1_000:].mean() < 0.005


def test_few_training_rows_support_only_as_rare_a_group():
    training, audience = draw_customers(10_000, 0), draw_customers(10_000, 1)
    training.loc[:49, "orders"] = audience.loc[:49, "orders"] = 0
    assert not find_unlike(training, audience)[:50].any()
    audience.loc[:5_999, "orders"] = 0
    assert find_unlike(training, audience)[:6_000].all()


def test_weekday_of_the_as_of_time_does_not_matter():
    audience = draw_customers(10_000, 1)
    audience.loc[:999, "days_since_order"] = 0.1
    assert find_unlike(draw_customers(5_000, 0), audience).mean() < 0.005


@pytest.mark.parametrize("learner", ["auto", "two_model", "two_model_logistic"])
def test_value_missing_only_at_scoring_is_the_median(learner):
    rows = simulate_experiment(effect=lambda rows: 0.3 * (rows.keen < -1))
    rows["keen"] += 10
    version, customers = fit_version(rows, learner), rows.head(50)
    median = rows.keen.quantile(interpolation="lower")
    actual, expected = (
        score_customers(version, customers.assign(keen=value)) for value in (np.nan, median)
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_category_missing_only_at_scoring_is_the_most_frequent_level():
    training = pd.DataFrame({"region": ["north"] * 30 + ["south"] * 40})
    encoding = Encoding.from_table(pa.table(training), infer_feature_specs(training))
    missing, south = encoding.transform(pa.table({"region": [None, "south"]}))
    assert missing.tolist() == south.tolist() == [1, 0]


def test_large_unlike_group_takes_few_like_customers_with_it():
    random = np.random.default_rng(0)
    training, audience = (
        pd.DataFrame(1.0 * random.poisson(4.5, (size, 20))).add_prefix("count")
        for size in (5_000, 10_000)
    )
    audience[:6_000] = 0
    is_unlike = find_unlike(training, audience)
    assert is_unlike[:6_000].all()
    assert is_unlike[6_000:].mean() < 0.02
