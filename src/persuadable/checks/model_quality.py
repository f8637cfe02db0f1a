"""The part of the model_quality check that both kinds of model share."""

from persuadable.checks.results import CheckResult
from persuadable.store.choice import SelectedModel

CHECK_NAME = "model_quality"


def check_availability(kind: str, selected: SelectedModel) -> list[CheckResult]:
    """Reports a missing model, or a live one that could not be retrained."""
    if selected.model_version is None:
        text = f"There is no {kind} model. {selected.reason}"
        return [CheckResult(CHECK_NAME, f"{kind} model", None, None, "skipped", text)]
    if selected.reason:
        text = f"{selected.model_version} still scores, and is not replaced. {selected.reason}"
        return [CheckResult(CHECK_NAME, f"{kind} training", None, None, "warn", text)]
    return []
