"""Charts of fragility curves from a model, a published curve set or a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.fragility.class_fit import ClassFit
from tsunami_core.fragility.curves import MIN_SUPPORT, FragilityCurves
from tsunami_core.fragility.summaries import (
    build_curves_table,
    describe_axis,
    describe_fixed_values,
    find_contrast,
    format_fixed_values,
)
from tsunami_core.i18n.line_breaks import wrap_text
from tsunami_core.i18n.messages import _
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import CurveSet
from tsunami_core.plotting import style
from tsunami_core.plotting.style import Chart, escape_label
from tsunami_core.schema.intensity import INTENSITIES
from tsunami_core.schema.scales import DamageScale, to_exceedance, to_state_probabilities

Trace = dict[str, Any]
_DASHES = ("solid", "dash", "dot", "dashdot")
Y_RANGE = [-0.02, 1.02]
DEFAULT_WIDTH_PX = 680
_MIN_WIDE_PX = 440  # for three columns of panels
_LINE_HEIGHT_PX = 16
_CHARACTER_WIDTH_PX = 6.2  # the mean for 12 px text, with a margin
_MARGIN_PX = {"l": 64, "r": 10}
_VALUE_WIDTH = 7  # in digits; the legend reserves it for a value that a slider changes


@dataclass(frozen=True, eq=False)
class Overlay:
    """Another model's exceedance curves, for the states that both scales share."""

    name: str
    x: np.ndarray
    by_state: dict[int, np.ndarray]  # keyed by state index on the plotted model's scale


def _make_probability_axis() -> dict[str, Any]:
    return style.make_axis(_("Chance of this state or worse"), range=Y_RANGE, tickformat=".0%")


def _to_json_numbers(values: np.ndarray) -> list[float | None]:
    """Round to four decimals, and replace NaN with None, which Plotly draws as a gap."""
    return [None if value != value else value for value in np.round(values, 4).tolist()]


def _make_line(
    x: np.ndarray, y: np.ndarray, color: str, name: str, dash: str = "solid", width: float = 2.5
) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": _to_json_numbers(x),
        "y": _to_json_numbers(y),
        "name": escape_label(name),
        "legendgroup": escape_label(name),
        "showlegend": False,
        "line": {"color": color, "width": width, "dash": dash},
        "hovertemplate": "%{x:.3g}: %{y:.0%}",
    }


def _make_band(x: np.ndarray, low: np.ndarray, high: np.ndarray, color: str, name: str) -> Trace:
    is_finite = np.isfinite(low)
    outline = (
        np.concatenate([x[is_finite], x[is_finite][::-1]]),
        np.concatenate([low[is_finite], high[is_finite][::-1]]),
    )
    fill = {
        "fill": "toself",
        "fillcolor": style.with_opacity(color, 0.16),
        "hoverinfo": "skip",
        "hovertemplate": None,
    }
    return _make_line(*outline, color, name, width=0) | fill


def _make_markers(
    x: np.ndarray, fractions: np.ndarray, counts: np.ndarray, color: str, name: str
) -> Trace:
    sizes = 4 + 7 * np.sqrt(counts / max(counts.max(), 1))
    marker = {
        "color": "white",
        "size": _to_json_numbers(sizes),
        "line": {"color": color, "width": 1.5},
    }
    hover = {
        "customdata": counts.tolist(),
        "hovertemplate": "%{x:.3g}: %{y:.0%} (n = %{customdata})",
    }
    return _make_line(x, fractions, color, name) | {"mode": "markers", "marker": marker} | hover


def _make_legend_entry(name: str, color: str, dash: str = "solid") -> Trace:
    """A trace with no points, which appears only in the legend."""
    return _make_line(np.array([np.nan]), np.array([np.nan]), color, name, dash) | {
        "showlegend": True
    }


def _make_observed_legend_entry() -> Trace:
    return _make_markers(
        np.array([np.nan]), np.array([np.nan]), np.ones(1), style.MUTED_COLOR, _("Observed share")
    ) | {"showlegend": True}


def _make_curve_traces(
    curves: FragilityCurves, state: int, color: str, name: str, dash: str
) -> list[Trace]:
    """The band and the line, which is faded where the support is below `MIN_SUPPORT`."""
    low, central, high = (
        values[:, state - 1] for values in (curves.low, curves.middle, curves.high)
    )
    supported = _make_line(
        curves.x, np.where(curves.support >= MIN_SUPPORT, central, np.nan), color, name, dash
    )
    hover = {
        "customdata": curves.support.tolist(),
        "hovertemplate": "%{x:.3g}: %{y:.0%} (n = %{customdata})",
    }
    if (curves.support >= MIN_SUPPORT).all():
        return [_make_band(curves.x, low, high, color, name), supported | hover]
    faded = (
        _make_line(curves.x, central, style.with_opacity(color, 0.45), name, dash, width=1.5)
        | hover
    )
    return [
        _make_band(curves.x, low, high, color, name),
        faded,
        supported | {"hoverinfo": "skip", "hovertemplate": None},
    ]


@dataclass(frozen=True, eq=False)
class FragilityPlot:
    """Exceedance curves, with one panel for each state if `use_panels` is set.

    `feature` is the one whose fixed value differs between `compared_curves`, if any. `caption`
    describes the band. `observed` has the exceedance fractions (bins, states - 1) and the
    building counts (bins,) for each of `compared_curves`. The point that `describe_curves` quotes
    for `quoted_state` is marked. The labels are laid out for `width_px` or more.
    """

    model: Model
    compared_curves: Sequence[FragilityCurves]
    feature: str | None
    caption: str
    use_panels: bool
    _keyword_only: KW_ONLY
    observed: Sequence[tuple[np.ndarray, np.ndarray]] = ()
    overlay: Overlay | None = None
    filter_text: str = ""
    quoted_state: int | None = None
    width_px: int = DEFAULT_WIDTH_PX

    @property
    def x_range(self) -> list[float]:
        return [0, float(self.compared_curves[0].x.max()) * 1.03]

    @property
    def _states(self) -> range:
        return range(1, len(self.model.scale))

    @cached_property
    def _state_colors(self) -> list[str]:
        return style.get_state_colors(len(self.model.scale))

    def _get_panel_index(self, state: int) -> int:
        """A narrow chart starts with the worst state, or it would be below the first screen."""
        if not self.use_panels:
            return 0
        return state - 1 if self.width_px >= _MIN_WIDE_PX else len(self._states) - state

    def _list_curve_names(self) -> list[str]:
        return [
            format_feature_value(self.feature, curves.fixed[self.feature])
            if self.feature
            else describe_fixed_values(curves)
            for curves in self.compared_curves
        ]

    def _get_color(self, index: int, state: int) -> str:
        return style.CATEGORICAL_COLORS[index] if self.use_panels else self._state_colors[state]

    def make_traces(self) -> list[Trace]:
        """Every trace that has points."""
        names, labels = self._list_curve_names(), self.model.scale.labels
        traces: list[Trace] = []
        for state in self._states:
            state_traces = []
            for index, curves in enumerate(self.compared_curves):
                color = self._get_color(index, state)
                dash = "solid" if self.use_panels else _DASHES[index]
                group = names[index] if self.use_panels else labels[state]
                state_traces += _make_curve_traces(curves, state, color, group, dash)
                if self.observed:
                    fractions, counts = self.observed[index]
                    state_traces.append(
                        _make_markers(
                            curves.x, fractions[:, state - 1], counts, color, _("Observed share")
                        )
                    )
            if (overlay := self.overlay) and state in overlay.by_state:
                color = style.TEXT_COLOR if self.use_panels else self._get_color(0, state)
                state_traces.append(
                    _make_line(
                        overlay.x, overlay.by_state[state], color, overlay.name, "longdash", 1.2
                    )
                )
            if state == self.quoted_state:
                state_traces += self._make_contrast_traces(state)
            panel_axes = style.get_panel_axes(self._get_panel_index(state))
            traces += [trace | panel_axes for trace in state_traces]
        return traces

    def _make_contrast_traces(self, state: int) -> list[Trace]:
        """A vertical line at the quoted intensity, and a marker at each quoted probability."""
        contrast = find_contrast(self.compared_curves, state)
        if contrast.is_negligible:  # the sentence then quotes no intensity
            return []
        name = self.model.scale.at_least(state)
        line = _make_line(
            np.full(2, contrast.x), np.array([0, 1]), style.TEXT_COLOR, name, "dot", 1
        )
        traces = [line | {"hoverinfo": "skip", "hovertemplate": None}]
        for index, probability in zip(contrast.indices, contrast.probabilities, strict=True):
            color = self._get_color(index, state)
            marker = {"color": color, "size": [10], "line": {"color": style.TEXT_COLOR, "width": 2}}
            point = _make_line(np.array([contrast.x]), np.array([probability]), color, name)
            traces.append(point | {"mode": "markers", "marker": marker})
        return traces

    def list_legend_entries(self) -> list[tuple[list[str], Trace]]:
        """Each entry's lines of text, and its trace."""
        names, labels = self._list_curve_names(), self.model.scale.labels
        if self.use_panels:
            entries = [(name, self._get_color(i, 1), "solid") for i, name in enumerate(names)]
        else:
            entries = [(labels[s], self._get_color(0, s), "solid") for s in self._states]
            entries += [(name, style.MUTED_COLOR, _DASHES[i]) for i, name in enumerate(names)]
        traces = [(entry[0], _make_legend_entry(*entry)) for entry in entries]
        if self.observed:
            traces.append((_("Observed share"), _make_observed_legend_entry()))
        if self.overlay:
            name = self.overlay.name
            traces.append((name, _make_legend_entry(name, style.TEXT_COLOR, "longdash")))
        return [(self._wrap(name, self.width_px - 130), trace) for name, trace in traces]

    def list_note_lines(self) -> list[str]:
        """The text below the plot: the model, the fixed values, the filter and the caption."""
        fixed = self.compared_curves[0].fixed
        fixed_text = format_fixed_values({k: v for k, v in fixed.items() if k != self.feature})
        selection = [
            self.model.title,
            fixed_text and _("Fixed: {values}", values=fixed_text),
            self.filter_text and _("Only {groups}", groups=self.filter_text),
        ]
        notes = [" · ".join(filter(None, selection)), describe_axis(self.model), self.caption]
        return [line for note in notes if note for line in self._wrap(note, self.width_px - 10)]

    @staticmethod
    def _wrap(text: str, width_px: float) -> list[str]:
        return wrap_text(text, int(width_px / _CHARACTER_WIDTH_PX))

    def _make_layout(self) -> dict[str, Any]:
        panel_count = len(self._states) if self.use_panels else 1
        column_count = min(panel_count, 3 if self.width_px >= _MIN_WIDE_PX else 2)
        row_count = -(-panel_count // column_count)
        plot_width_px = self.width_px - _MARGIN_PX["l"] - _MARGIN_PX["r"]
        titles = [
            self._wrap(self.model.scale.at_least(state), 0.86 * plot_width_px / column_count)
            for state in (self._states if self.use_panels else ())
        ]
        title_height_px = _LINE_HEIGHT_PX * max(map(len, titles), default=0) + 6
        gap_px = title_height_px + 24
        heights_px = {1: 290, 2: 128} if self.width_px >= _MIN_WIDE_PX else {1: 160}
        panel_height_px = heights_px.get(row_count, 85)
        plot_height_px = row_count * (panel_height_px + gap_px) - gap_px
        # Measuring labels for automatic margins slows every redraw.
        x_axis = style.make_axis(range=self.x_range, automargin=False, tickangle=0)
        y_axis = _make_probability_axis() | {"automargin": False, "ticklabelstandoff": 4}
        if panel_height_px < 200:
            y_axis |= {"title": {"text": _("Chance"), "standoff": 4}, "dtick": 0.5}
        layout = style.make_panel_axes(
            panel_count, column_count, x_axis, y_axis, gap=(0.05, gap_px / plot_height_px)
        )
        note_lines = self.list_note_lines()
        annotations = [  # live_curves.js replaces the text of the first
            _make_text_block(
                note_lines, 0, 0, yanchor="top", xshift=4 - _MARGIN_PX["l"], yshift=-44
            )
            | {"font": {"size": 12, "color": style.MUTED_COLOR}},
            style.make_annotation(
                get_feature_label(self.model.axis, with_unit=True), 0.5, 0, yshift=-42
            )
            | {"xanchor": "center"},
        ]
        for state, lines in enumerate(titles, start=1):
            suffix = style.get_axis_suffix(self._get_panel_index(state))
            left, top = layout[f"xaxis{suffix}"]["domain"][0], layout[f"yaxis{suffix}"]["domain"][1]
            weight = "bold" if state == self.quoted_state else "normal"
            annotations.append(_make_text_block(lines, left, top, font={"weight": weight}))
        legend, legend_height_px = self._make_legend()
        margin = _MARGIN_PX | {
            "t": legend_height_px + max(title_height_px, 18),
            "b": 52 + _LINE_HEIGHT_PX * len(note_lines),
        }
        return layout | {
            "annotations": annotations,
            "legend": legend,
            "margin": margin,
            "height": margin["t"] + plot_height_px + margin["b"],
        }

    def _make_legend(self) -> tuple[dict[str, Any], int]:
        """The legend, and an upper bound of its height in pixels, which the top margin reserves."""
        title = get_feature_label(self.feature) if self.feature else ""
        entries = [lines for lines, _trace in self.list_legend_entries()]
        widths_px = [50 + max(map(_estimate_width_px, lines)) for lines in entries]
        available_px = self.width_px - _MARGIN_PX["l"] - _MARGIN_PX["r"]
        legend: dict[str, Any] = style.make_legend(title) | {"tracegroupgap": 0, "maxheight": 1000}
        if sum(widths_px) + _estimate_width_px(title) <= available_px:
            legend["title"]["side"] = "left"
            return legend, 30
        row_count = 1
        if sum(widths_px) > available_px:  # Plotly then uses columns as wide as the widest entry
            row_count = -(-len(entries) // max(available_px // max(widths_px), 1))
        extra_line_count = sum(len(lines) - 1 for lines in entries)
        title_line_count = len(wrap_text(title, 44)) if title else 0
        return legend, 10 + 20 * (row_count + extra_line_count + title_line_count)

    def _build_table(self) -> pd.DataFrame:
        table = build_curves_table(self.model, self.compared_curves)
        state_count, curve_count = len(self._states), len(self.compared_curves)
        if self.observed:
            table["observed_share"] = np.concatenate([f.T.ravel() for f, _counts in self.observed])
            table["observed_buildings"] = np.concatenate(
                [np.tile(counts, state_count) for _fractions, counts in self.observed]
            )
        if overlay := self.overlay:
            missing = np.full(len(overlay.x), np.nan)
            by_state = [overlay.by_state.get(state, missing) for state in self._states]
            table["overlay"] = overlay.name
            table[f"overlay_{self.model.axis}"] = np.resize(overlay.x, len(table))
            table["overlay_probability"] = np.tile(np.concatenate(by_state), curve_count)
        caption = f"{describe_axis(self.model)} {self.caption}".strip()
        return table.assign(model=self.model.title, filter=self.filter_text, band=caption)

    def make_chart(self, synthetic: bool, **layout: Any) -> Chart:
        legend_traces = [
            trace | {"name": "<br>".join(map(escape_label, lines)).ljust(_VALUE_WIDTH, "\u2007")}
            for lines, trace in self.list_legend_entries()
        ]
        traces = self.make_traces() + legend_traces
        layout = self._make_layout() | layout
        watermark = {"y": 0, "yshift": -42}  # the default position is on the last panel's title
        return style.make_chart(
            "fragility-curves", traces, self._build_table(), synthetic, watermark, **layout
        )


def _estimate_width_px(legend_text: str) -> int:
    return sum(7 if character.isascii() else 14 for character in legend_text.ljust(_VALUE_WIDTH))


def _make_text_block(lines: list[str], x: float, y: float, **settings: Any) -> dict[str, Any]:
    text = "<br>".join(map(escape_label, lines))
    return style.make_annotation("", x, y, align="left", **settings) | {"text": text}


def plot_support(
    model: Model, compared_curves: Sequence[FragilityCurves], synthetic: bool, filter_text: str = ""
) -> Chart:
    traces = [
        _make_line(curves.x, curves.support, color, describe_fixed_values(curves))
        | {"mode": "lines+markers", "hovertemplate": "%{x:.3g}: %{y}", "showlegend": True}
        | {"name": style.wrap_label(describe_fixed_values(curves), 36)}
        for curves, color in zip(compared_curves, style.CATEGORICAL_COLORS, strict=False)
    ]
    table = (
        build_curves_table(model, compared_curves)
        .query("state == 1")[["fixed", model.axis, "real_buildings"]]
        .assign(filter=filter_text)
    )
    x_axis = style.make_axis(get_feature_label(model.axis, with_unit=True), rangemode="tozero")
    y_axis = style.make_axis(_("Real buildings"), rangemode="tozero")
    return style.make_chart(
        "real-buildings",
        traces,
        table,
        synthetic,
        xaxis=x_axis,
        yaxis=y_axis,
        height=340,
        legend=style.make_legend(filter_text and _("Only {groups}", groups=filter_text)),
    )


def _make_state_curve_chart(
    name: str,
    scale: DamageScale,
    intensity: str,
    traces: list[Trace],
    table: pd.DataFrame,
    synthetic: bool,
    description: Mapping[str, str],
) -> Chart:
    """Each item of `description` becomes a line of the legend's title and a column of the table."""
    legend_entries = [
        _make_legend_entry(*entry)
        for entry in zip(scale.labels, style.get_state_colors(len(scale)), strict=True)
    ][1:]
    x_axis = style.make_axis(get_feature_label(intensity, with_unit=True), rangemode="tozero")
    return style.make_chart(
        name,
        traces + legend_entries,
        table.assign(**description),
        synthetic,
        legend=style.make_legend(*description.values()),
        xaxis=x_axis,
        yaxis=_make_probability_axis(),
        height=420,
    )


def plot_curve_set(model: Model, curves: CurveSet, name: str) -> Chart:
    """The curves of class `name`, up to the intensity at which the worst state reaches 95%."""
    search_grid = np.geomspace(0.01, INTENSITIES[curves.intensity].plot_max, 200)
    worst_exceedance = curves.compute_exceedance(name, search_grid)[:, -1]
    x_max = search_grid[min(int(np.searchsorted(worst_exceedance, 0.95)), len(search_grid) - 1)]
    x = np.linspace(x_max / 300, x_max, 150)
    probabilities = to_exceedance(to_state_probabilities(curves.compute_exceedance(name, x)))
    scale = model.mapping.source if model.mapping else model.scale
    state_curves = list(
        zip(probabilities.T, style.get_state_colors(len(scale))[1:], scale.labels[1:], strict=True)
    )
    table = pd.DataFrame({curves.intensity: x} | {label: y for y, _color, label in state_curves})
    traces = [_make_line(x, *curve) for curve in state_curves]
    description = {"model": model.title, "building_class": name}
    return _make_state_curve_chart(
        "curves", scale, curves.intensity, traces, table, model.origin.synthetic, description
    )


def plot_class_fit(
    fit: ClassFit,
    scale: DamageScale,
    intensity: str,
    synthetic: bool,
    description: Mapping[str, str],
) -> Chart:
    bin_centers, counts, fractions = fit.observed_bins
    x = np.linspace(bin_centers.max() / 100, bin_centers.max() * 1.25, 100)
    low, central, high = fit.compute_band(x)
    traces = [_make_observed_legend_entry()]
    tables = []
    for k, (color, name) in enumerate(
        zip(style.get_state_colors(len(scale))[1:], scale.labels[1:], strict=True)
    ):
        traces += [
            _make_band(x, low[:, k], high[:, k], color, name),
            _make_line(x, central[:, k], color, name),
        ]
        traces.append(_make_markers(bin_centers, fractions[:, k], counts, color, name))
        fitted = {intensity: x, "low": low[:, k], "probability": central[:, k], "high": high[:, k]}
        observed = {intensity: bin_centers, "observed_share": fractions[:, k], "buildings": counts}
        tables += [pd.DataFrame({"state": name} | columns) for columns in (fitted, observed)]
    return _make_state_curve_chart(
        "fitted-curves", scale, intensity, traces, pd.concat(tables), synthetic, description
    )
