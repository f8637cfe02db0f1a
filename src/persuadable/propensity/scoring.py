"""A picklable batch function that scores customers with a stored propensity model."""

import functools
from collections.abc import Callable

import pyarrow as pa

from persuadable.logs import log_info
from persuadable.propensity.model import PropensityModel
from persuadable.records import TIMESTAMP
from persuadable.store.registry import ModelVersion

_PASSTHROUGH_COLUMNS = (
    {"customer_id": pa.string(), "as_of": TIMESTAMP}
    | dict.fromkeys(["is_scored", "is_snapshot", "is_active"], pa.bool_())
    | {"cache_key": pa.int64()}
)
PREDICTION_SCHEMA = pa.schema(
    _PASSTHROUGH_COLUMNS
    | {"model_version": pa.string(), "raw_score": pa.float64(), "is_above_cutoff": pa.bool_()}
)


def _score_batch(model: PropensityModel, model_version: str, rows: pa.Table) -> pa.Table:
    raw_score = model.predict_raw_score(rows)
    columns = [
        *(rows[name] for name in _PASSTHROUGH_COLUMNS),
        pa.repeat(model_version, len(rows)),
        raw_score,
        raw_score > model.cutoff,
    ]
    return pa.table(columns, schema=PREDICTION_SCHEMA)


def create_scorer(version: ModelVersion) -> Callable[[pa.Table], pa.Table]:
    """Maps rows with the passthrough columns and the features to `PREDICTION_SCHEMA`."""
    log_info(f"Scoring with {version.model_version}")
    model = PropensityModel.model_validate_json(version.served_fit)
    return functools.partial(_score_batch, model, version.model_version)
