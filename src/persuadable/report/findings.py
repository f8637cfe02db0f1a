"""Says in one sentence what a campaign changed, and whether that paid."""

from persuadable.experiment.verdict import format_magnitude
from persuadable.report.data import Row

UNMEASURED = {
    "invalid": "Its groups cannot be compared, so its effect is unknown.",
    "running": "It is still running.",
}


def _describe_test(verdicts: list[Row]) -> tuple[str, bool]:
    """The effect of one send by its verdicts, which hold at every look, and if that is good."""
    name = "conversion" if verdicts[0]["metric"] == "converted" else verdicts[0]["metric"]
    if not (decided := [row for row in verdicts if row["verdict"] in ("better", "worse")]):
        return f"had no clear effect on {name}", False
    if len({row["verdict"] for row in decided}) > 1:
        return f"raised {name} in one version and lowered it in another", False
    largest = max(decided, key=lambda row: abs(row["effect"]))
    size = "up to " * (len(verdicts) > 1) + format_magnitude(largest["effect"], largest["is_rate"])
    verb = "raised" if largest["effect"] > 0 else "lowered"
    return f"{verb} {name} by {size}", largest["verdict"] == "better"


def _describe_sends(returns: Row) -> tuple[str, bool]:
    send_count = returns["send_count"]
    sends = "in one send" if send_count == 1 else f"in {send_count} sends"
    size = f"({returns['incremental_conversions']:+,.0f} {sends})"
    if returns["incremental_conversions_ci_low"] > 0:
        return f"raised conversion {size}", True
    if returns["incremental_conversions_ci_high"] < 0:
        return f"lowered conversion {size}", False
    return f"had no clear effect on conversion {sends}", False


def _describe_profit(returns: Row | None, is_good: bool) -> str:
    if not returns or returns["incremental_profit"] is None:
        return "."
    if returns["incremental_profit_ci_low"] > 0:
        return f"{' and' if is_good else ', but'} made money."
    if returns["incremental_profit"] >= 0:
        return ". Whether it paid is not yet clear."
    doubt = "" if returns["incremental_profit_ci_high"] < 0 else "probably "
    return f", {'but' if is_good else 'and'} {doubt}lost money."


def describe_finding(verdicts: list[Row], returns: Row | None) -> str:
    """`verdicts` are those of the latest experiment's primary metric, and `returns` of all time."""
    unmeasured_count = returns["unmeasured_send_count"] if returns else 0
    is_pooled = returns and returns["send_count"] + unmeasured_count > 1
    if returns and is_pooled and returns["incremental_conversions"] is not None:
        effect, is_good = _describe_sends(returns)
    elif not verdicts:
        return "No randomised test has measured it yet."
    elif all(row["verdict"] in UNMEASURED for row in verdicts):
        return UNMEASURED[verdicts[0]["verdict"]]
    else:
        effect, is_good = _describe_test(verdicts)
    suffix = f" Sends that are open or invalid, and left out: {unmeasured_count}."
    return f"It {effect}{_describe_profit(returns, is_good)}{suffix if unmeasured_count else ''}"
