"""Charts of damage totals by state, group and scenario, and of the loss exceedance curve."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_money
from tsunami_core.i18n.rounding import round_significant
from tsunami_core.impact.totals import Impact, rank_groups
from tsunami_core.plotting import style
from tsunami_core.plotting.style import Chart, escape_label


def _make_error_bars(table: pd.DataFrame) -> dict:
    return {
        "type": "data",
        "array": (table["high"] - table["expected"]).tolist(),
        "arrayminus": (table["expected"] - table["low"]).tolist(),
        "color": style.MUTED_COLOR,
        "thickness": 1.3,
    }


def _make_category_axis() -> dict:
    """A vertical axis, on which labels cannot overlap however narrow the chart is."""
    return style.make_axis(type="category", autorange="reversed", dtick=1, ticklabelstandoff=6)


def _select_range_columns(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[[name, f"{name}_low", f"{name}_high"]].set_axis(["expected", "low", "high"], axis=1)


def plot_state_totals(impact: Impact) -> Chart:
    scale = impact.prediction.scale
    table = pd.concat(
        _select_range_columns(impact.town.to_frame().T, f"state_{k}") for k in range(len(scale))
    )
    table.insert(0, "state", scale.states)
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": [style.wrap_label(label, 20) for label in scale.labels],
        "x": table["expected"].tolist(),
        "error_x": _make_error_bars(table),
        "marker": {"color": style.get_state_colors(len(scale))},
        "hovertemplate": "%{y}: %{x:,.0f}<extra></extra>",
    }
    x_axis = style.make_axis(_("Flooded buildings"), tickformat=",d", rangemode="tozero")
    return style.make_chart(
        "totals",
        [trace],
        table,
        impact.prediction.synthetic,
        xaxis=x_axis,
        yaxis=_make_category_axis(),
        height=320,
    )


def plot_group_totals(
    impact: Impact,
    groups: pd.DataFrame,
    state: int,
    max_groups: int = 15,
    format_name: Callable[[str], str] = str,
) -> Chart:
    """The named rows of `Study.groups` with the most buildings at `state` or worse."""
    worst_groups = rank_groups(groups, state).head(max_groups).rename(index=format_name)
    table = _select_range_columns(worst_groups, f"at_least_{state}")
    scale = impact.prediction.scale
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(map(escape_label, table.index)),
        "x": table["expected"].tolist(),
        "error_x": _make_error_bars(table),
        "marker": {"color": style.DAMAGE_COLORS[4]},
        "hovertemplate": "%{y}: %{x:,.0f}<extra></extra>",
    }
    return style.make_chart(
        "groups",
        [trace],
        table.reset_index(names="group"),
        impact.prediction.synthetic,
        xaxis=style.make_axis(
            _("Buildings: {states}", states=scale.at_least(state)), rangemode="tozero"
        ),
        yaxis=_make_category_axis(),
        height=max(220, 100 + 27 * len(table)),
    )


def plot_inspection_history(history: pd.DataFrame, states: str, synthetic: bool) -> Chart:
    """The total and its range after each inspection file, from `get_history`."""
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [f"{count:,}" for count in history["inspected"]],
        "y": history["expected"].tolist(),
        "text": list(map(escape_label, history["file"])),
        "error_y": _make_error_bars(history) | {"thickness": 2, "width": 8},
        "marker": {"color": style.DAMAGE_COLORS[4], "size": 10},
        "hovertemplate": "%{text}: %{y:,.0f}<extra></extra>",
    }
    return style.make_chart(
        "inspection-history",
        [trace],
        history,
        synthetic,
        xaxis=style.make_axis(_("Buildings inspected"), type="category"),
        yaxis=style.make_axis(_("Buildings: {states}", states=states), rangemode="tozero"),
        height=340,
    )


def plot_scenario_totals(impacts: Sequence[Impact], names: Sequence[str]) -> Chart:
    scale = impacts[0].prediction.scale
    traces = []
    tables = []
    for index, (impact, name) in enumerate(zip(impacts, names, strict=True)):
        table = pd.concat(
            _select_range_columns(impact.town.to_frame().T, f"at_least_{k}")
            for k in range(1, len(scale))
        )
        state_labels = [scale.at_least(k) for k in range(1, len(scale))]
        tables.append(table.assign(case=name, counted=state_labels))
        bars = {
            "type": "bar",
            "orientation": "h",
            "y": [style.wrap_label(label, 18) for label in state_labels],
            "x": table["expected"].tolist(),
            "error_x": _make_error_bars(table),
        }
        color = style.CATEGORICAL_COLORS[index % len(style.CATEGORICAL_COLORS)]
        traces.append(
            bars
            | {"name": escape_label(name), "marker": {"color": color}, "hovertemplate": "%{x:,.0f}"}
        )
    x_axis = style.make_axis(_("Buildings"), tickformat=",d", rangemode="tozero")
    return style.make_chart(
        "side-by-side",
        traces,
        pd.concat(tables),
        impacts[0].prediction.synthetic,
        xaxis=x_axis,
        yaxis=_make_category_axis(),
        height=360,
    )


def plot_loss_exceedance(
    return_periods: Sequence[float], losses: Sequence[float], currency: str, synthetic: bool
) -> Chart:
    """The loss-exceedance curve. Its shaded area is the average annual loss."""
    table = pd.DataFrame(
        {
            "return_period_years": return_periods,
            "annual_rate": 1 / np.array(return_periods),
            "loss": losses,
        }
    )
    table = table.sort_values("annual_rate")
    rates = table["annual_rate"].tolist()
    costs = table["loss"].tolist()
    area = {
        "type": "scatter",
        "mode": "lines",
        "x": [0, costs[0], *costs, 0],
        "y": [0, 0, *rates, rates[-1]],
        "fill": "toself",
        "fillcolor": style.with_opacity(style.CATEGORICAL_COLORS[0], 0.15),
        "line": {"width": 0},
        "hoverinfo": "skip",
    }
    curve = {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": costs,
        "y": rates,
        "text": [_("{years} years", years=round(years)) for years in table["return_period_years"]],
        "textposition": "top right",
        "cliponaxis": False,
        "line": {"color": style.CATEGORICAL_COLORS[0]},
        "hovertemplate": "%{text}: %{x:,.3r}<extra></extra>",
    }
    ticks = [round_significant(max(costs) / 2, 1) * step for step in range(3)]
    x_axis = style.make_axis(
        f"{_('Repair cost')} {currency}",
        range=[0, max(costs) * 1.35],
        tickvals=ticks,
        ticktext=list(map(format_money, ticks)),
    )
    y_axis = style.make_axis(
        _("Chance each year of this cost or more"), tickformat=".2~%", range=[0, rates[-1] * 1.12]
    )
    y_axis["title"]["font"] = {"size": 14}  # the default size is longer than the axis
    return style.make_chart(
        "loss-exceedance",
        [area, curve],
        table,
        synthetic,
        xaxis=x_axis,
        yaxis=y_axis,
        showlegend=False,
        height=360,
    )
