"""Formats values for messages, and normalises names for matching."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

MAX_LISTED_NAMES = 80


def normalise_name(name: str) -> str:
    """Column and event names match whatever their case or spacing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name.lower()))


def format_names(names: Iterable[object]) -> str:
    quoted = [f'"{name}"' for name in names]
    omitted_count = len(quoted) - MAX_LISTED_NAMES
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return ", ".join(quoted[:MAX_LISTED_NAMES]) + suffix if quoted else "none"


def format_suggestion(name: object, candidates: Iterable[str]) -> str:
    """A sentence that suggests the closest of `candidates`, or "" when none is close."""
    by_lower = {candidate.lower(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    return f' Did you mean "{by_lower[matches[0]]}"?' if matches else ""


def format_p_value(p_value: float) -> str:
    return "p < 1e-300" if p_value < 1e-300 else f"p = {p_value:.2g}"
