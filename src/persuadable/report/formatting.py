"""Formats numbers and amounts for the report and the console."""

from dataclasses import dataclass

MISSING = "–"


def format_number(value: float | None, is_rate: bool = False, sign: str = "") -> str:
    if value is None:
        return MISSING
    if is_rate:
        return f"{100 * value:{sign}.2f}" + ("" if sign else "%")
    precision = ".0f" if abs(value) >= 100 else ".2f" if abs(value) >= 0.1 else ".2g"
    return f"{value:{sign},{precision}}"


def format_interval(low: float | None, high: float | None, is_rate: bool = False) -> str:
    if low is None:
        return MISSING
    return f"{format_number(low, is_rate, '+')} to {format_number(high, is_rate, '+')}"


@dataclass(frozen=True)
class Currency:
    # `uplift_currency`: a sign such as €, or a code such as CHF.
    symbol: str | None

    def format_amount(self, value: float | None, decimals: int = 0) -> str:
        if value is None:
            return MISSING
        symbol, rounded = self.symbol or "", round(value, decimals)
        # A no-break space.
        space = "\u00a0" if symbol[-1:].isalpha() else ""
        return f"{'-' if rounded < 0 else ''}{symbol}{space}{abs(rounded):,.{decimals}f}"

    def format_range(self, low: float | None, high: float | None) -> str:
        return MISSING if low is None else " to ".join(map(self.format_amount, (low, high)))

    def format_title(self, title: str) -> str:
        return f"{title} ({self.symbol})" if self.symbol else title
