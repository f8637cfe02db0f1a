"""The structure that every section shares."""

from collections.abc import Callable
from dataclasses import dataclass, field

from markupsafe import Markup

from persuadable.report.data import Row

MAX_FEATURES, MAX_ROWS = 12, 40


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: Markup


@dataclass
class Section:
    title: str
    # Shown when the section has nothing else.
    empty_hint: str
    text: str = ""
    figures: list[Figure] = field(default_factory=list)
    # Rows for the section's table, which the template lays out.
    rows: list[Row] = field(default_factory=list)

    def add_figure(
        self, title: str, caption: str, rows: list[Row], plot: Callable[[list[Row]], Markup]
    ) -> None:
        """Does nothing if `rows` is empty."""
        if rows:
            self.figures.append(Figure(title, caption, plot(rows)))


def add_labels(rows: list[Row], column: str) -> list[Row]:
    return [row | {"label": row[column]} for row in rows]
