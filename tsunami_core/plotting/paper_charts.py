"""Figs. 1 and 2 of Scorzini et al. 2024, computed from the user's survey."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from tsunami_core.evaluation.protocol import FeatureSetResult, build_results_table
from tsunami_core.features.registry import FEATURES, get_feature_label
from tsunami_core.i18n.messages import _
from tsunami_core.plotting import style
from tsunami_core.plotting.style import Chart, escape_label
from tsunami_core.schema.scales import DamageScale

MAX_SCATTER_POINTS = 1200


class _ImportanceCell(NamedTuple):
    set_label: str
    feature: str
    importance: float | None  # None if the set lacks the feature


def _format_set_label(result: FeatureSetResult) -> str:
    incomplete_mark = "*" if result.recipe.lacking else ""
    post_event_mark = "‡" if result.is_post_event else ""
    return f"{result.recipe.preset}{incomplete_mark}{post_event_mark}"


def _format_feature_label(name: str) -> str:
    return escape_label(f"{get_feature_label(name)} ({name})")


def _make_cell_trace(cells: Sequence[_ImportanceCell], **properties: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "yaxis": "y",
        "showlegend": False,
        "x": [cell.set_label for cell in cells],
        "y": [_format_feature_label(cell.feature) for cell in cells],
    } | properties


def plot_feature_sets(results: Sequence[FeatureSetResult], synthetic: bool) -> Chart:
    """Hit rates above a grid of circles sized by importance (mda). A cross is an unused feature."""
    table = build_results_table(results)
    set_labels = [_format_set_label(result) for result in results]
    feature_names = [
        name
        for name in FEATURES
        if any(name in result.importance or name in result.recipe.lacking for result in results)
    ]
    cells = [
        _ImportanceCell(label, name, result.importance.get(name))
        for label, result in zip(set_labels, results, strict=True)
        for name in feature_names
    ]
    max_importance = max(max(cell.importance or 0 for cell in cells), 1e-9)

    def make_hit_rate_trace(column: str, name: str, color: str, symbol: str) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "x": set_labels,
            "y": [None if np.isnan(value) else value for value in table[column]],
            "yaxis": "y2",
            "name": name,
            "marker": {"color": color, "symbol": symbol, "size": 9},
            "hovertemplate": "%{y:.3f}",
        }

    used_cells = [cell for cell in cells if cell.importance is not None]
    sizes = [
        3 + 27 * float(np.sqrt(max(cell.importance or 0, 0) / max_importance))
        for cell in used_cells
    ]
    random_split_trace = make_hit_rate_trace(
        "hit_rate", _("Your data, random split"), style.CATEGORICAL_COLORS[0], "circle"
    ) | {"error_y": {"type": "data", "array": table["spread"].tolist(), "thickness": 1}}
    spatial_trace = make_hit_rate_trace(
        "held_out_places_hit_rate",
        _("Your data, held-out places"),
        style.CATEGORICAL_COLORS[1],
        "square",
    )
    # Label the hit rates by which `describe_best_set` ranks the sets.
    is_spatial = all(result.spatial_score for result in results)
    (spatial_trace if is_spatial else random_split_trace).update(
        mode="markers+text",
        texttemplate="%{y:.3f}",
        textposition="middle right",
        textfont={"size": 12},
    )
    traces = [
        _make_cell_trace(
            used_cells,
            marker={"size": sizes, "color": style.CATEGORICAL_COLORS[0]},
            customdata=[cell.importance for cell in used_cells],
            hovertemplate="%{y}: %{customdata:.3f}<extra></extra>",
        ),
        _make_cell_trace(
            [cell for cell in cells if cell.importance is None],
            marker={
                "symbol": "x-thin",
                "size": 7,
                "line": {"width": 1, "color": style.MUTED_COLOR},
            },
            hoverinfo="skip",
        ),
        random_split_trace,
        spatial_trace,
        make_hit_rate_trace(
            "papers_mlit_hit_rate",
            _("The paper's, on the MLIT survey"),
            style.MUTED_COLOR,
            "diamond-open",
        ),
    ]
    feature_labels = [_format_feature_label(name) for name in reversed(feature_names)]
    footnote = _(
        "* lacks some of the set's features. ‡ post-event: uses the observed damage of neighbours."
    )
    return style.make_chart(
        "feature-sets",
        traces,
        table,
        synthetic,
        xaxis=style.make_axis(
            footnote,
            type="category",
            categoryorder="array",
            categoryarray=set_labels,
            range=[-0.5, len(set_labels) - 0.3],
        ),
        yaxis=style.make_axis(
            domain=[0, 0.66],
            type="category",
            categoryorder="array",
            categoryarray=feature_labels,
            dtick=1,
        ),
        yaxis2=style.make_axis(_("Hit rate"), domain=[0.7, 1], anchor="x"),
        height=320 + 32 * len(feature_names),
    )


def plot_feature_pairs(
    frame: pd.DataFrame, states: np.ndarray, scale: DamageScale, synthetic: bool
) -> Chart:
    """A pair plot. The scatter panels use a seeded sample; the densities and the pie, every row."""
    names = list(frame.columns)
    size = len(names)
    colors = style.get_state_colors(len(scale))
    labels = list(map(escape_label, scale.labels))
    sample_rows = np.random.default_rng(0).permutation(len(frame))[:MAX_SCATTER_POINTS]
    layout = style.make_panel_axes(
        size * size, size, style.make_axis(), style.make_axis(), gap=(0.025, 0.03)
    )
    limits = {name: np.add(np.nanquantile(frame[name], [0, 0.998]), [0, 1e-9]) for name in names}
    traces: list[dict[str, Any]] = []
    for row, column in np.ndindex(size, size):
        suffix = style.get_axis_suffix(row * size + column)
        if column > row:
            del layout[f"xaxis{suffix}"], layout[f"yaxis{suffix}"]
            continue
        is_bottom_row = row == size - 1
        layout[f"xaxis{suffix}"] |= {
            "range": limits[names[column]].tolist(),
            "showticklabels": is_bottom_row,
            "title": {"text": _format_axis_title(names[column]) if is_bottom_row else ""},
        }
        y_axis = (
            {"showticklabels": False, "rangemode": "tozero"}
            if row == column
            else {"range": limits[names[row]].tolist()}
        )
        layout[f"yaxis{suffix}"] |= y_axis | {
            "title": {"text": _format_axis_title(names[row]) if column == 0 else ""}
        }
    for column, row in combinations(range(size), 2):
        x, y = (frame[names[i]].to_numpy()[sample_rows].round(4) for i in (column, row))
        marker = {
            "color": [colors[state] for state in states[sample_rows]],
            "size": 3.5,
            "opacity": 0.75,
        }
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": x,
            "y": y,
            "marker": marker,
            "hoverinfo": "skip",
            "showlegend": False,
        }
        traces.append(points | style.get_panel_axes(row * size + column))
    for panel, name in enumerate(names):
        for state, color in enumerate(colors):
            x, y = _estimate_density(frame[name].to_numpy()[states == state], limits[name])
            line = {
                "type": "scatter",
                "mode": "lines",
                "x": x,
                "y": y / len(frame),
                "line": {"color": color, "width": 1.8},
                "hoverinfo": "skip",
            }
            traces.append(
                line
                | {"name": labels[state], "showlegend": panel == 0}
                | style.get_panel_axes(panel * (size + 1))
            )
    traces.append(
        {
            "type": "pie",
            "labels": labels,
            "values": np.bincount(states, minlength=len(scale)).tolist(),
            "marker": {"colors": colors},
            "sort": False,
            "direction": "clockwise",
            "texttemplate": "%{percent:.0%}",
            "showlegend": False,
            "domain": {"x": [0.62, 0.98], "y": [0.62, 0.98]},
        }
    )
    table = frame.assign(state=np.array(scale.states)[states])
    return style.make_chart("pairs", traces, table, synthetic, **layout, height=760)


def _format_axis_title(name: str) -> str:
    return style.wrap_label(get_feature_label(name, with_unit=True), 16)


def _estimate_density(values: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bin centers and a Gaussian kernel density (Scott's rule) in buildings per unit."""
    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, 120, tuple(limits))
    bin_width = edges[1] - edges[0]
    bandwidth = values.std() * len(values) ** -0.2 / bin_width if len(values) > 1 else 1.0
    density = gaussian_filter1d(counts / bin_width, float(np.clip(bandwidth, 1, 30)))
    return edges[:-1] + bin_width / 2, density
