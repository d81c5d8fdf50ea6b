"""Charts for the tour. Each shows one statement, with its values written on the chart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tsunami_core.features.registry import get_feature_label
from tsunami_core.fragility.curves import FragilityCurves
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_integer, format_money, format_percent
from tsunami_core.impact.totals import Impact
from tsunami_core.models.card import Scores
from tsunami_core.models.model import Model
from tsunami_core.plotting import style
from tsunami_core.plotting.style import Chart, escape_label

_FONT = {"family": style.FONT, "size": 17, "color": style.TEXT_COLOR}
_VALUE_LABELS = {"textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}


def interpolate_chance(curves: FragilityCurves, state: int, intensity: float) -> float:
    """The probability of `state` or worse on the central curve at `intensity`."""
    chances = curves.middle[:, state - 1]
    is_finite = np.isfinite(chances)
    return float(np.interp(intensity, curves.x[is_finite], chances[is_finite]))


def plot_curve_contrast(
    model: Model, curves_by_label: Mapping[str, FragilityCurves], state: int, intensity: float
) -> Chart:
    """The curves of one `state`, with each one's probability marked at `intensity`."""
    traces, tables = [], []
    for (label, curves), color in zip(
        curves_by_label.items(), style.CATEGORICAL_COLORS, strict=False
    ):
        table = pd.DataFrame(
            {"curve": label, model.axis: curves.x, "probability": curves.middle[:, state - 1]}
        ).dropna()
        tables.append(table.assign(counted=model.scale.at_least(state)))
        chance = interpolate_chance(curves, state, intensity)
        traces += [
            {
                "type": "scatter",
                "mode": "lines",
                "x": table[model.axis].tolist(),
                "y": table["probability"].tolist(),
                "name": escape_label(label),
                "line": {"color": color, "width": 4},
                "hovertemplate": "%{x:.3g}: %{y:.0%}",
            },
            {
                "type": "scatter",
                "mode": "markers+text",
                "x": [intensity],
                "y": [chance],
                "text": [escape_label(format_percent(chance))],
                "textposition": "top left",
                "textfont": {"color": color, "size": 24},
                "marker": {"color": color, "size": 14},
                "showlegend": False,
                "hoverinfo": "skip",
            },
        ]
    marker_line = {"type": "line", "x0": intensity, "x1": intensity, "y0": 0, "y1": 1}
    return style.make_chart(
        "curve-contrast",
        traces,
        pd.concat(tables),
        model.origin.synthetic,
        xaxis=style.make_axis(get_feature_label(model.axis, with_unit=True), rangemode="tozero"),
        yaxis=style.make_axis(
            _("Chance: {states}", states=model.scale.at_least(state)),
            range=[0, 1.02],
            tickformat=".0%",
        ),
        shapes=[marker_line | {"line": {"color": style.MUTED_COLOR, "dash": "dot"}}],
        font=_FONT,
        height=460,
    )


def plot_scenario_costs(impacts: Sequence[Impact], names: Sequence[str]) -> Chart:
    """The expected repair cost of each scenario."""
    costs = [float(impact.town["cost"]) for impact in impacts]
    currency = impacts[0].currency
    trace = _VALUE_LABELS | {
        "type": "bar",
        "x": [style.wrap_label(name, 18) for name in names],
        "y": costs,
        "text": [escape_label(f"{format_money(cost)} {currency}") for cost in costs],
        "marker": {"color": style.DAMAGE_COLORS[4]},
    }
    return style.make_chart(
        "scenario-costs",
        [trace],
        pd.DataFrame({"scenario": names, "cost": costs, "currency": currency}),
        impacts[0].prediction.synthetic,
        xaxis=style.make_axis(type="category"),
        yaxis=style.make_axis(
            _("Repair cost"), showticklabels=False, showgrid=False, range=[0, 1.15 * max(costs)]
        ),
        font=_FONT,
        height=360,
    )


def plot_zone_totals(model: Model, scores: Scores) -> Chart:
    """The observed and the expected count at the headline state in each held-out zone."""
    table = pd.DataFrame(
        [(zone.zone, zone.observed, zone.expected) for zone in scores.zones],
        columns=["zone", "observed", "expected"],
    )
    traces = [
        _VALUE_LABELS
        | {
            "type": "bar",
            "name": name,
            "x": [style.wrap_label(zone, 10) for zone in table["zone"]],
            "y": table[column].tolist(),
            "text": list(map(format_integer, table[column])),
            "marker": {"color": color},
        }
        for column, name, color in (
            ("expected", _("Predicted"), style.DAMAGE_COLORS[4]),
            ("observed", _("Observed"), style.MUTED_COLOR),
        )
    ]
    states_label = model.scale.at_least(model.scale.headline_state)
    return style.make_chart(
        "zone-totals",
        traces,
        table,
        model.origin.synthetic,
        xaxis=style.make_axis(_("Buildings: {states}", states=states_label), type="category"),
        yaxis=style.make_axis(showticklabels=False, showgrid=False),
        font=_FONT,
        height=400,
    )
