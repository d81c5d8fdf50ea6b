"""Colors and layout shared by all figures."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import convert_to_RGB_255, hex_to_rgb, sample_colorscale

from tsunami_core.i18n.line_breaks import wrap_text
from tsunami_core.i18n.messages import _

Color = tuple[int, int, int]

# Lightness falls with damage, so the order is legible with color blindness and in grayscale.
DAMAGE_COLORS = ["#f7e27c", "#fdb863", "#f5854f", "#de4f5d", "#a82f7a", "#611f7e", "#1d1147"]
WATER_COLORS = ["#c6e3f2", "#8fc4e4", "#519ccc", "#2470b0", "#0b3d7a"]
# Viridis, reversed, at exact fifths. Plotly's Viridis has ten stops and only approximates these.
SEQUENTIAL_COLORS = ["#fde725", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154"]
DIVERGING_COLORS = ["#2166ac", "#7fb8da", "#d9d4c7", "#f0a070", "#b2182b"]
# The Okabe-Ito palette, for unordered categories.
CATEGORICAL_COLORS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#f0e442",
]
DRY_COLOR = "#bcc3c7"
UNKNOWN_COLOR = "#5c5c5c"
OUTSIDE_COLOR = "#96703f"
TEXT_COLOR = "#1f2d3a"
MUTED_COLOR = "#667580"
GRID_COLOR = "#e6eaed"
LAND_COLOR = "#f5f3ee"
# System fonts only: an exported image cannot load a web font, and text that Plotly measured in one
# font is clipped when it is drawn in another.
FONT = "Arial, Helvetica, 'Liberation Sans', 'Noto Sans CJK JP', sans-serif"


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure and its source data."""

    name: str  # the file stem of downloads
    figure: go.Figure
    table: pd.DataFrame


def parse_color(color: str) -> Color:
    return hex_to_rgb(color)


def interpolate_colors(stops: list[str], count: int) -> list[str]:
    """Sample `count` evenly spaced hex colors from the linear color scale through `stops`.

    >>> interpolate_colors(["#000000", "#ffffff"], 3)
    ['#000000', '#808080', '#ffffff']
    """
    colors = sample_colorscale(stops, np.linspace(0, 1, count).tolist(), colortype="tuple")
    return ["#{:02x}{:02x}{:02x}".format(*convert_to_RGB_255(color)) for color in colors]


def get_state_colors(count: int) -> list[str]:
    return interpolate_colors(DAMAGE_COLORS if count > 3 else DAMAGE_COLORS[:-1], count)


def with_opacity(color: str, opacity: float) -> str:
    return "rgba({}, {}, {}, {})".format(*parse_color(color), opacity)


def escape_label(text: object) -> str:
    """Escape `text`, because Plotly interprets HTML tags in every label."""
    return html.escape(str(text), quote=False)


def wrap_label(text: str, width: int) -> str:
    """Escape `text` and wrap it at about `width` columns. Wide characters count as two.

    >>> wrap_label("collapsed or washed away", 14)
    'collapsed or<br>washed away'
    """
    return "<br>".join(map(escape_label, wrap_text(text, width)))


def make_axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": escape_label(title), "standoff": 8},
        "gridcolor": GRID_COLOR,
        "zeroline": False,
        "automargin": True,
    } | settings


def make_legend(*title_lines: str) -> dict[str, Any]:
    """A legend above the plot. Its title says what is plotted, so that downloads say it too."""
    title = "<br>".join(wrap_label(line, 44) for line in title_lines if line)
    position = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    return position | {"title": {"text": title, "side": "top"}}


def make_annotation(text: str, x: float, y: float, **settings: Any) -> dict[str, Any]:
    position = {
        "x": x,
        "y": y,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "left",
        "yanchor": "bottom",
    }
    return {"text": escape_label(text), "showarrow": False} | position | settings


def make_panel_axes(
    count: int,
    column_count: int,
    x_axis: dict[str, Any],
    y_axis: dict[str, Any],
    gap: tuple[float, float] = (0.04, 0.14),
) -> dict[str, Any]:
    """Layout entries for a grid of `count` panels, with axis titles on the bottom and left edges.

    `gap` is the horizontal and vertical spacing, as fractions of the figure.
    """
    row_count = -(-count // column_count)
    width, height = (1 + gap[0]) / column_count, (1 + gap[1]) / row_count
    layout = {}
    for panel in range(count):
        row, column = divmod(panel, column_count)
        suffix = get_axis_suffix(panel)
        x_domain = [column * width, min((column + 1) * width - gap[0], 1)]
        y_domain = [max(1 - (row + 1) * height + gap[1], 0), 1 - row * height]
        untitled = {"title": {"text": ""}}
        layout[f"xaxis{suffix}"] = (
            x_axis
            | {"domain": x_domain, "anchor": f"y{suffix}"}
            | (untitled if panel < count - column_count else {})
        )
        layout[f"yaxis{suffix}"] = (
            y_axis
            | {"domain": y_domain, "anchor": f"x{suffix}"}
            | (untitled | {"showticklabels": False} if column else {})
        )
    return layout


def get_axis_suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""


def get_panel_axes(panel: int) -> dict[str, str]:
    return {"xaxis": f"x{get_axis_suffix(panel)}", "yaxis": f"y{get_axis_suffix(panel)}"}


def make_chart(
    name: str,
    traces: list[dict[str, Any]],
    table: pd.DataFrame,
    synthetic: bool,
    watermark_position: dict[str, Any] | None = None,
    **layout: Any,
) -> Chart:
    full_layout: dict[str, Any] = {
        "template": {},
        "font": {"family": FONT, "size": 13, "color": TEXT_COLOR},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 10, "r": 15, "t": 35, "b": 10},
        "legend": make_legend(),
        "height": 400,
        "dragmode": False,
    } | layout
    if synthetic:
        watermark = make_annotation(
            _("synthetic"), 1, 1, xanchor="right", font={"size": 12, "color": MUTED_COLOR}
        ) | (watermark_position or {})
        full_layout["annotations"] = [*full_layout.get("annotations", []), watermark]
        name, table = f"{name}-synthetic", table.assign(data_origin="synthetic")
    # Plotly's validation is slower than computing the curves, so only the tests run it.
    return Chart(name, go.Figure({"data": traces, "layout": full_layout}, _validate=False), table)
