"""The propensity model and its Platt scaling. Their field names are stored JSON keys."""

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from scipy.optimize import minimize
from scipy.special import expit, logit

from persuadable.ml.encoding import Encoding
from persuadable.ml.estimators import fit_trees
from persuadable.ml.inputs import ModelInput
from persuadable.ml.predictors import Predictor
from persuadable.ml.reference import compute_cutoff


class PlattScaling(BaseModel):
    slope: float
    intercept: float

    def transform(self, raw_score: np.ndarray) -> np.ndarray:
        return expit(self.slope * raw_score + self.intercept)


def fit_platt_scaling(
    raw_score: np.ndarray, buyer_count: np.ndarray, customer_count: np.ndarray | float = 1
) -> PlattScaling:
    """A binomial regression with an L2 penalty on `slope - 1`, which scikit-learn cannot fit."""

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, intercept = parameters
        log_odds = slope * raw_score + intercept
        residual = customer_count * expit(log_odds) - buyer_count
        log_loss = (customer_count * np.logaddexp(0, log_odds) - buyer_count * log_odds).sum()
        gradient = np.array([(residual * raw_score).sum() + 2 * (slope - 1), residual.sum()])
        return log_loss + (slope - 1) ** 2, gradient

    slope, intercept = minimize(compute_loss, [1, 0], jac=True, bounds=[(0.01, 10), (-30, 30)]).x
    return PlattScaling(slope=slope, intercept=intercept)


def _predict_log_odds(predictor: Predictor, features: np.ndarray) -> np.ndarray:
    return logit(np.clip(predictor.predict(ModelInput(features)), 1e-7, 1 - 1e-7))


class PropensityModel(BaseModel):
    encoding: Encoding
    predictor: Predictor
    calibrator: PlattScaling
    # The 90th percentile of active customers' raw scores, and the share that was above it.
    cutoff: float
    reference_share: float

    def predict_raw_score(self, rows: pa.Table) -> np.ndarray:
        return _predict_log_odds(self.predictor, self.encoding.transform(rows))


def fit_propensity_model(
    train: pa.Table, calibration: pa.Table, encoding: Encoding
) -> PropensityModel:
    trees = fit_trees(
        encoding.transform(train),
        train["bought"].to_numpy(),
        np.ones(len(train)),
        is_binary=True,
        feature_fraction=0.5,
        num_threads=0,
    )
    raw_score = _predict_log_odds(trees, encoding.transform(calibration))
    cutoff, reference_share = compute_cutoff(raw_score[calibration["is_active"].to_numpy()])
    return PropensityModel(
        encoding=encoding,
        predictor=trees,
        calibrator=fit_platt_scaling(raw_score, calibration["bought"].to_numpy()),
        cutoff=cutoff,
        reference_share=reference_share,
    )
