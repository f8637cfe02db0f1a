"""False-alarm and detection rates of the model uplift_feature_drift. `pytest -s` prints them."""

from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dbt_project import DbtProject
from project_tables import read_table
from scipy.stats import norm

from persuadable.ml.reference import build_bins_json, list_reference_bins
from persuadable.stats.features import FeatureSpec

WEEK_COUNT, FEATURE_COUNT, BIN_COUNT = 2_000, 10, 10


def compute_noise_chi_square():
    """The library's critical value for a model with FEATURE_COUNT features of BIN_COUNT bins."""
    columns = {f"x{index}": np.arange(20_000.0) for index in range(FEATURE_COUNT)}
    features = [
        FeatureSpec(
            feature=name, column_name=name, kind="number", source="experiment", window_days=None
        )
        for name in columns
    ]
    rows = pa.table(columns | {"is_active": np.ones(20_000, bool)})
    bins_json = build_bins_json(features, features, rows)
    bins = list_reference_bins([SimpleNamespace(kind="uplift", model_version="m", bins=bins_json)])
    assert sum(each.reference_count > 0 for each in bins) == FEATURE_COUNT * BIN_COUNT
    return bins[0].noise_chi_square


@pytest.mark.parametrize(
    ("customer_count", "shift", "min_rate", "max_rate"), [(200, 0, 0, 0.002), (5_000, 0.6, 0.99, 1)]
)
def test_feature_drift_alarm_rate(tmp_path, customer_count, shift, min_rate, max_rate):
    """The first feature moves by `shift` standard deviations, and the others do not move."""
    shifted = np.diff(norm.cdf(norm.ppf(np.linspace(0, 1, BIN_COUNT + 1)) - shift))
    shares = [shifted, *[np.full(BIN_COUNT, 1 / BIN_COUNT)] * (FEATURE_COUNT - 1)]
    counts = np.random.default_rng(0).multinomial(
        customer_count, shares, (WEEK_COUNT, FEATURE_COUNT)
    )
    index = pd.MultiIndex.from_product(map(range, counts.shape), names=["period", "feature", "bin"])
    bin_counts = pd.DataFrame({"customer_count": counts.ravel()}, index).reset_index()
    bin_counts = bin_counts.astype({"period": str, "feature": str}).assign(
        model_version="m",
        is_latest=True,
        is_modelled=True,
        reference_count=2_000,
        noise_chi_square=compute_noise_chi_square(),
    )

    project = DbtProject(tmp_path)
    project.build_models("int_uplift__check_thresholds")
    with duckdb.connect(project.warehouse) as connection:
        connection.from_df(bin_counts).create("uplift_bin_counts")
    project.run("run", "--select", "uplift_feature_drift")

    drift = read_table(project, "uplift_feature_drift")
    has_failed = (drift.status == "fail").groupby(drift.period).any()
    print(f"\nfeature_drift, {customer_count} a week, shift {shift}: {has_failed.mean():.2%}")
    assert len(has_failed) == WEEK_COUNT
    assert min_rate <= has_failed.mean() <= max_rate
