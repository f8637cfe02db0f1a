"""Converts the fitted models that format 1 stored. It is plain JSON work, and idempotent."""

import json
from typing import Any


def _upgrade_predictor(node: Any, feature_count: int) -> Any:
    """Format 1 addressed the predicted outcome as the column after the last feature."""
    if isinstance(node, list):
        return [_upgrade_predictor(item, feature_count) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("kind") == "foreign":
        return node | {"kind": "sklearn"}
    if node.get("kind") == "lookup":
        return node | {"feature": "predicted_outcome"} if node["feature"] == feature_count else node
    keys = {"whole": "full_model", "folds": "fold_models"}
    return {keys.get(k, k): _upgrade_predictor(value, feature_count) for k, value in node.items()}


def upgrade_fit_json(kind: str, fit_json: str | None) -> str | None:
    """Converts a `served_fit` or `evaluation_fit` to format 2. Only uplift models differ."""
    if kind != "uplift" or fit_json is None:
        return fit_json
    model = json.loads(fit_json)
    feature_count = sum(len(each["levels"] or [None]) for each in model["encoding"]["features"])
    model["outcome"] = _upgrade_predictor(model["outcome"], feature_count)
    for arm in model["arms"].values():
        arm["effect"] = _upgrade_predictor(arm["effect"], feature_count)
    return json.dumps(model, separators=(",", ":"), ensure_ascii=False)
