"""Says why each contact is on the list, as in "orders_28d is high (3), region is North"."""

import functools
import json
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.ml.encoding import EncodedFeature
from persuadable.records import group_by
from persuadable.stats.bins import MISSING_BIN
from persuadable.store.registry import ModelVersion
from persuadable.uplift.explanation import compute_shap_values
from persuadable.uplift.model import UpliftModel

MAX_REASONS = 3
REASON_SCHEMA = pa.schema(dict.fromkeys(["customer_id", "reasons"], pa.string()))
# By feature, the bounds of the bin that holds its training median. None is unbounded.
type MedianBins = dict[str, tuple[float | None, float | None]]


def _find_median_bins(version: ModelVersion) -> MedianBins:
    rows = json.loads(version.bins or "[]")
    numeric = (row for row in rows if row["kind"] == "number" and row["bin"] != MISSING_BIN)
    result = {}
    for feature, bins in group_by(numeric, lambda row: row["feature"]).items():
        counts = np.cumsum([row["reference_count"] for row in bins])
        median = bins[np.searchsorted(counts, counts[-1] / 2)]
        result[feature] = median.get("lower_bound"), median.get("upper_bound")
    return result


def _describe_values(
    feature: EncodedFeature, values: pa.Array, median_bins: MedianBins
) -> pa.Array:
    if feature.levels is None:
        low, high = np.array(median_bins.get(feature.feature, (None, None)), float)
        numbers = values.to_numpy(zero_copy_only=False)
        level = np.select([numbers < low, numbers >= high], ["low", "high"], "typical")
        rounded = np.where(np.abs(numbers) < 1, numbers.round(4), numbers.round(2)) + 0.0
        text = pa.array(rounded, from_pandas=True).cast(pa.string())
        values = pc.binary_join_element_wise(pa.array(level), " (", text, ")", "")
    values = values.cast(pa.string()).fill_null("missing")
    return pc.binary_join_element_wise(f"{feature.feature} is ", values, "")


def _format_reasons(
    rows: pa.Table, features: list[EncodedFeature], shap_values: np.ndarray, bins: MedianBins
) -> pa.Array:
    top_indices = np.argsort(-shap_values, axis=1, kind="stable")[:, :MAX_REASONS]
    top_values = np.take_along_axis(shap_values, top_indices, axis=1)
    is_reason = top_values > np.maximum(0.1 * top_values[:, :1], 1e-9)
    row_indices, feature_indices = np.nonzero(is_reason)[0], top_indices[is_reason]
    texts = [pa.array([], pa.string())]
    for index in np.unique(feature_indices):
        values = rows[features[index].column_name].take(row_indices[feature_indices == index])
        texts.append(_describe_values(features[index], values.combine_chunks(), bins))
    # `texts` is in order of feature, and this puts it back in order of row.
    order = np.argsort(np.argsort(feature_indices, kind="stable"))
    offsets = np.append(0, np.cumsum(is_reason.sum(axis=1)))
    reasons = pa.ListArray.from_arrays(offsets, pa.concat_arrays(texts).take(order))
    return pc.binary_join(reasons, ", ")


def _explain_batch(
    campaign: str, model: UpliftModel, outcome_sign: int, bins: MedianBins, contacts: pa.Table
) -> pa.Table:
    tables = [REASON_SCHEMA.empty_table()]
    for arm, arm_model in model.arms.items():
        rows = contacts.filter((pc.field("campaign") == campaign) & (pc.field("arm") == arm))
        if arm_model.explainer and rows.num_rows:
            features = model.encoding.transform(rows)
            values = compute_shap_values(arm_model.explainer, model.encoding, features)
            reasons = _format_reasons(rows, model.encoding.features, outcome_sign * values, bins)
            tables.append(pa.table([rows["customer_id"], reasons], schema=REASON_SCHEMA))
    return pa.concat_tables(tables)


def create_explainer(version: ModelVersion, outcome_sign: int) -> Callable[[pa.Table], pa.Table]:
    """Maps contacts to `REASON_SCHEMA`: the features whose SHAP values add most to the benefit.

    The input has `campaign`, `customer_id`, `arm` and the features.
    """
    model, bins = UpliftModel.model_validate_json(version.served_fit), _find_median_bins(version)
    return functools.partial(_explain_batch, version.campaign, model, outcome_sign, bins)
