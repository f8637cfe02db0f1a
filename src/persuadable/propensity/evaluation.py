"""Evaluates the propensity model on later weeks. The records' field names are stored JSON keys."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from persuadable.ml.estimators import fit_linear
from persuadable.ml.inputs import ModelInput
from persuadable.stats.bins import assign_deciles


@dataclass(frozen=True)
class PropensityQuality:
    test_count: int
    auc: float
    brier: float
    top_decile_lift: float
    mean_predicted: float
    mean_observed: float
    baseline_auc: float
    baseline_brier: float
    baseline_top_decile_lift: float


@dataclass(frozen=True)
class PropensityTestResult(PropensityQuality):
    """Adds the test statistics of the model_quality check."""

    # Positive if predictions and purchases are positively correlated.
    z_against_chance: float
    # Positive if the Brier score exceeds that of a constant prediction.
    z_against_constant: float


@dataclass(frozen=True)
class ReliabilityDecile:
    decile: int
    customer_count: int
    mean_predicted: float
    mean_observed: float


def compute_ranking_metrics(
    customer_count: np.ndarray, buyer_count: np.ndarray
) -> tuple[float, float]:
    """The AUC and the top-decile lift, from counts per distinct score in ascending order."""
    from sklearn.metrics import roc_auc_score

    rank = np.arange(len(customer_count))
    auc = roc_auc_score(
        np.repeat([1, 0], len(rank)),
        np.tile(rank, 2),
        sample_weight=np.concatenate([buyer_count, customer_count - buyer_count]),
    )
    # The score that straddles the 90th percentile counts pro rata.
    top_count = np.clip(np.cumsum(customer_count) - 0.9 * customer_count.sum(), 0, customer_count)
    return auc, 10 * (top_count / customer_count @ buyer_count) / buyer_count.sum()


def compute_metrics(predicted: np.ndarray, bought: np.ndarray) -> tuple[float, float, float]:
    """The AUC, the Brier score and the top-decile lift."""
    rank = np.unique(predicted, return_inverse=True)[1]
    auc, lift = compute_ranking_metrics(np.bincount(rank), np.bincount(rank, bought))
    return auc, float(np.mean((predicted - bought) ** 2)), lift


def compute_clustered_z(values: np.ndarray, rows: pa.Table) -> float:
    """The z-score of the mean of `values`, clustered by customer, who has one row per week."""
    customer = np.unique(rows["hash_key"].to_numpy(), return_inverse=True)[1]
    error = np.sqrt((np.bincount(customer, values - values.mean()) ** 2).sum())
    return float(values.sum() / error) if error > 1e-12 else 0.0


def _predict_baseline(train: pa.Table, test: pa.Table, window_days: int) -> np.ndarray:
    """A logistic regression on recency and frequency."""

    def build_features(rows: pa.Table) -> np.ndarray:
        recency = rows[f"days_since_order_{window_days}d"].fill_null(window_days).to_numpy()
        return np.log1p(np.column_stack([recency, rows[f"orders_{window_days}d"].to_numpy()]))

    bought = train["bought"].to_numpy()
    baseline = fit_linear(build_features(train), bought, np.ones(len(train)), is_binary=True)
    return baseline.predict(ModelInput(build_features(test)))


def evaluate_predictions(
    predicted: np.ndarray, train: pa.Table, calibration: pa.Table, test: pa.Table, window_days: int
) -> PropensityTestResult:
    """`predicted` has one probability per row of `test`."""
    bought, constant = test["bought"].to_numpy(), calibration["bought"].to_numpy().mean()
    baseline = _predict_baseline(pa.concat_tables([train, calibration]), test, window_days)
    covariance = (predicted - predicted.mean()) * (bought - bought.mean())
    excess_loss = (predicted - bought) ** 2 - (constant - bought) ** 2
    return PropensityTestResult(
        len(test),
        *compute_metrics(predicted, bought),
        predicted.mean(),
        bought.mean(),
        *compute_metrics(baseline, bought),
        z_against_chance=compute_clustered_z(covariance, test),
        z_against_constant=compute_clustered_z(excess_loss, test),
    )


def compute_reliability(predicted: np.ndarray, bought: np.ndarray) -> list[ReliabilityDecile]:
    decile = assign_deciles(predicted)
    masks = (decile == index for index in range(decile.max() + 1))
    return [
        ReliabilityDecile(number, mask.sum(), predicted[mask].mean(), bought[mask].mean())
        for number, mask in enumerate(masks, start=1)
    ]
