"""Lists what needs action, in words that need no knowledge of the project."""

from collections.abc import Iterator, Sequence

from persuadable.config.campaigns import GLOBAL_SCOPE, PROPENSITY_SCOPE
from persuadable.report.data import CampaignData, ReleaseSummary, Row

# What a warning or a failure of each check means.
CAUSES = {
    "input_quality": "some rows of the data cannot be read",
    "sample_ratio": "the test's groups are not of the planned sizes",
    "multiple_arms": "some customers were in several groups of a test",
    "covariate_balance": "the test's groups differed before the send",
    "outcome_leak": "the model may be seeing the outcome in advance",
    "model_quality": "a model is not shown to rank customers well",
    "event_types": "purchases are missing or late in the event log",
    "identity_stitching": "most visitors cannot be matched to a customer",
    "id_match": "the test's customers are not in the event log",
    "shared_control": "overlapping sends share a control group",
    "event_volume": "the event log is unusually thin, uneven or old",
    "feature_drift": "customers' behaviour has changed since training",
    "score_drift": "the scores have shifted since training",
    "calibration_drift": "buying has moved away from the forecast",
    "ledger_shortfall": "recent lists earned less than promised",
    "campaign_match": "a test belongs to no campaign",
    "global_holdout": "the global holdout is empty or was contacted",
    "contact_list": "the list cannot be sent until the data has customer ids",
    "release_integrity": "the data or the scores are incomplete",
    "suppression_integrity": "the opt-outs are incomplete or match no one",
}


def _join_causes(checks: list[Row]) -> str:
    return "; ".join(dict.fromkeys(CAUSES[check["check_name"]] for check in checks))


def _get_file_name(summary: ReleaseSummary, is_only_list: bool) -> str:
    if summary.first_treated_count:
        return "first_experiment.csv"
    return "contacts.csv" if is_only_list else f"contacts/{summary.campaign}.csv"


def iter_actions(campaigns: Sequence[CampaignData], alerts: list[Row]) -> Iterator[str]:
    """The most urgent first. `alerts` holds the checks that warn or fail."""
    names = {GLOBAL_SCOPE: "Every list", PROPENSITY_SCOPE: "The purchase forecast"}
    for scope, name in (names | {each.summary.campaign: each.name for each in campaigns}).items():
        if failures := [c for c in alerts if (c["scope"], c["status"]) == (scope, "fail")]:
            yield f"{name} is held back until this is fixed: {_join_causes(failures)}."
    for each in campaigns:
        if each.returns and (each.returns["incremental_profit_ci_high"] or 0) < 0:
            advice = (
                "Send only to the next list." if each.has_new_list else "Stop it or cut its cost."
            )
            yield f"{each.name} lost money. {advice}"
    warnings = [check for check in alerts if check["status"] == "warn"]
    has_ids = all(check["check_name"] != "contact_list" for check in warnings)
    if has_ids and (lists := [each.summary for each in campaigns if each.has_new_list]):
        files = " and ".join(_get_file_name(each, len(campaigns) == 1) for each in lists)
        yield f"Upload {files} to your mail tool, and confirm the send afterwards."
    if any(each.summary.has_list and not each.summary.has_economics for each in campaigns):
        yield "For profit and a list, set the value of a conversion and the cost of a contact."
    if warnings:
        yield f"Look into the warnings under Checks: {_join_causes(warnings)}."
