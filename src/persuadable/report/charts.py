"""The report's chart types, as Vega-Lite rendered to inline SVG.

User text is passed only as data values, which Vega escapes.
"""

import json
from typing import Any

from markupsafe import Markup

from persuadable.report.data import Row

type Spec = dict[str, Any]
# The Okabe-Ito palette, which is distinguishable under the common colour vision deficiencies.
COLOURS = ["#0072b2", "#d55e00", "#767676", "#009e73", "#cc79a7", "#e69f00"]
# Narrow enough that the text can still be read when a phone scales the chart down.
WIDTH, HEIGHT, ROW_HEIGHT = 400, 250, 22
CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "range": {"category": COLOURS},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#ececec",
        "labelLimit": 170,
        "tickCount": 5,
        "labelOverlap": True,
        "labelSeparation": 6,
    },
    "legend": {
        "orient": "top",
        "labelFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": 110,
        "columns": 3,
        "symbolOpacity": 1,
    },
    "mark": {"color": COLOURS[0]},
    "aria": False,
}


def _render_svg(rows: list[Row], layers: list[Spec], height: int = HEIGHT) -> Markup:
    import vl_convert

    spec = {
        "data": {"values": rows},
        "layer": layers,
        "width": WIDTH,
        "height": height,
        "autosize": {"type": "fit", "contains": "padding"},
        "config": CONFIG,
    }
    return Markup(vl_convert.vegalite_to_svg(json.dumps(spec, default=str), allowed_base_urls=[]))


def encode_number(
    field: str, title: str, number_format: str | None = None, **properties: Any
) -> Spec:
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "axis": {"format": number_format or ",~r"},
    } | properties


def encode_date(field: str, title: str) -> Spec:
    return {
        "field": field,
        "type": "temporal",
        "title": title,
        "scale": {"type": "utc"},
        "axis": {"format": "%d %b"},
    }


def encode_category(field: str, title: str | None = None, **properties: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": title, "sort": None} | properties


def _build_zero_line(channel: str) -> Spec:
    return {"mark": {"type": "rule", "color": "#444"}, "encoding": {channel: {"datum": 0}}}


def _compute_height(rows: list[Row], padding: int = 55) -> int:
    return ROW_HEIGHT * len({row["label"] for row in rows}) + padding


def plot_intervals(
    rows: list[Row], x: Spec, low: str | None = "ci_low", high: str = "ci_high"
) -> Markup:
    """A dot for each row's `label`, with its interval."""
    y = encode_category("label")
    layers = [
        _build_zero_line("x"),
        {
            "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
            "encoding": {"x": x, "y": y},
        },
    ]
    if low:
        interval = {"x": x | {"field": low}, "x2": {"field": high}, "y": y}
        layers.append({"mark": {"type": "rule", "strokeWidth": 2}, "encoding": interval})
    return _render_svg(rows, layers, _compute_height(rows))


def plot_lines(
    rows: list[Row],
    x: Spec,
    y: Spec,
    series: str | None = None,
    band: tuple[str, str] | None = None,
) -> Markup:
    """Series differ in dash as well as colour, so that they stay distinct in greyscale."""
    colour = {"color": encode_category(series)} if series else {}
    dash = {"strokeDash": encode_category(series)} if series else {}
    mark = {"type": "line", "point": len(rows) < 4}
    layers: list[Spec] = [{"mark": mark, "encoding": {"x": x, "y": y} | colour | dash}]
    if band:
        bounds = {"x": x, "y": y | {"field": band[0]}, "y2": {"field": band[1]}}
        # The band needs its own field, or its `legend=None` would also hide the lines' legend.
        rows = [row | {"band": row.get(series or "")} for row in rows]
        fill = {"fill": encode_category("band", legend=None)}
        layers.insert(0, {"mark": {"type": "area", "opacity": 0.15}, "encoding": bounds | fill})
    return _render_svg(rows, layers)


def plot_calibration(rows: list[Row], x: Spec, y: Spec) -> Markup:
    """Observed against predicted values, with the identity line."""
    interval = {"x": x, "y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}}
    diagonal = {"x": x, "y": y | {"field": x["field"]}}
    return _render_svg(
        rows,
        [
            {
                "mark": {"type": "line", "color": COLOURS[2], "strokeDash": [4, 4]},
                "encoding": diagonal,
            },
            {"mark": "rule", "encoding": interval},
            {
                "mark": {"type": "point", "filled": True, "size": 60, "opacity": 1},
                "encoding": {"x": x, "y": y},
            },
        ],
    )


def plot_bars(rows: list[Row], x: Spec, series: str | None = None) -> Markup:
    grouped = (
        {"color": encode_category(series), "yOffset": encode_category(series)} if series else {}
    )
    layer = {"mark": "bar", "encoding": {"x": x, "y": encode_category("label")} | grouped}
    return _render_svg(rows, [layer], _compute_height(rows, 90 if series else 55))


def plot_heat_map(rows: list[Row], x: Spec, colour: Spec) -> Markup:
    encoding = {"x": x, "y": encode_category("label"), "color": colour | {"type": "quantitative"}}
    return _render_svg(
        rows,
        [{"mark": {"type": "rect", "stroke": "white"}, "encoding": encoding}],
        _compute_height(rows, 140),
    )
