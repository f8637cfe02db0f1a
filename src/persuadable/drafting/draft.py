"""The drafted settings of one input, and what is left for the user to decide."""

from dataclasses import dataclass, field
from typing import Any

from persuadable.drafting.columns import Column
from persuadable.text import format_names, normalise_name

SAMPLE_COUNT, SAMPLE_LENGTH = 3, 40


def format_samples(values: list[str], count: int = SAMPLE_COUNT) -> str:
    return format_names(" ".join(value.split())[:SAMPLE_LENGTH] for value in values[:count])


@dataclass(frozen=True)
class Choice:
    # As in the settings: a name, a list of names, or a map.
    value: Any
    is_guess: bool
    # What the choice rests on, such as sample values.
    evidence: str


@dataclass
class Draft:
    # "experiment" or "events".
    name: str
    columns: dict[str, Choice] = field(default_factory=dict)
    settings: dict[str, Choice] = field(default_factory=dict)
    # By key, the columns and the other settings that the file cannot settle.
    open_columns: dict[str, str] = field(default_factory=dict)
    open_settings: dict[str, str] = field(default_factory=dict)

    def map_column(self, key: str, column: Column | None) -> None:
        if column is None:
            return
        is_guess = normalise_name(column.name) != normalise_name(key)
        self.columns[key] = Choice(column.name, is_guess, format_samples(column.labels))
        if column.has_ambiguous_dates:
            self.open_settings["date_order"] = "day_first or month_first, as the dates allow both"

    def list_unmapped(self, columns: list[Column]) -> list[Column]:
        values = [choice.value for choice in self.columns.values()]
        return [column for column in columns if column.name not in values]
