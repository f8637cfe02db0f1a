import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Kernel, Lookup, compute_radial_basis
from persuadable.propensity.model import PropensityModel
from persuadable.store.model_format import upgrade_fit_json
from persuadable.uplift.model import UpliftModel

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Inputs, and the predictions that the release of format 1 made for them.
CASES = json.loads(gzip.decompress((FIXTURES / "model_format_v1.json.gz").read_bytes()))
STORED = {
    row["kind"]: row
    for row in pq.read_table(FIXTURES / "state_v1/uplift_state_models.parquet").to_pylist()
}


def assert_predictions_equal(fit_json, case):
    upgraded = upgrade_fit_json("uplift", fit_json)
    assert upgrade_fit_json("uplift", upgraded) == upgraded
    result = UpliftModel.model_validate_json(upgraded).predict(
        np.array(case["features"], np.float32), np.array(case["fold"])
    )
    actual = [result.control_outcome, *result.raw_uplift.values(), *result.uplift.values()]
    np.testing.assert_allclose(actual, case["expected"], rtol=0, atol=1e-9)
    return upgraded


@pytest.mark.parametrize("column", ["served_fit", "evaluation_fit"])
def test_the_stored_uplift_model_predicts_as_it_did(column):
    upgraded = assert_predictions_equal(STORED["uplift"][column], CASES[f"uplift {column}"])
    assert '"feature":"predicted_outcome"' in upgraded
    assert column != "served_fit" or '"kind":"kernel"' in upgraded


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("auto", ["mixture", "outcome_scale"]),
        ("single_model", ["contrast"]),
        ("linear", ["linear"]),
        ("sklearn", ["sklearn"]),
    ],
)
def test_every_kind_of_predictor_predicts_as_it_did(name, kinds):
    upgraded = assert_predictions_equal(CASES[name]["fit"], CASES[name])
    assert all(f'"kind":"{kind}"' in upgraded for kind in kinds)
    assert list(json.loads(upgraded)["arms"]) == ["whole"]


def test_the_stored_propensity_model_predicts_as_it_did():
    row, case = STORED["propensity"], CASES["propensity served_fit"]
    model = PropensityModel.model_validate_json(upgrade_fit_json("propensity", row["served_fit"]))
    rows = pa.table(list(np.transpose(case["features"])), names=model.encoding.feature_names)
    np.testing.assert_allclose(model.predict_raw_score(rows), case["expected"], rtol=0, atol=1e-9)
    assert upgrade_fit_json("propensity", row["evaluation_fit"]) is None


def test_a_kernel_predicts_from_the_basis_that_it_was_fitted_on():
    random = np.random.default_rng(0)
    points, centres, slopes = random.normal(size=(1_200, 1)), random.normal(size=(5, 1)), range(5)
    axis = Lookup(feature=0, edges=[-1, 0, 1], values=[-1.5, -0.5, 0.5, 1.5])
    kernel = Kernel(axes=[axis], centres=centres.tolist(), slopes=slopes, intercept=2)
    basis = compute_radial_basis(axis.predict(inputs := ModelInput(points))[:, None], centres)
    np.testing.assert_allclose(kernel.predict(inputs), basis @ slopes + 2)
