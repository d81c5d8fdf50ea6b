"""Charts of a model's scores: confusion matrix, feature importance and calibration."""

import numpy as np
import pandas as pd

from tsunami_core.evaluation.metrics import normalize_rows
from tsunami_core.features.registry import get_feature_label
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Scores
from tsunami_core.plotting import style
from tsunami_core.plotting.style import Chart
from tsunami_core.schema.scales import DamageScale


def plot_confusion_matrix(
    matrix: np.ndarray, scale: DamageScale, normalize: bool, synthetic: bool, height: int = 420
) -> Chart:
    values = normalize_rows(matrix) if normalize else matrix
    names = [style.wrap_label(name, 12) for name in scale.labels]
    cell_format = ".0%" if normalize else ",.0f"
    cell_texts = [
        ["" if np.isnan(value) else format(value, cell_format) for value in row] for row in values
    ]
    trace = {
        "type": "heatmap",
        "z": np.nan_to_num(values).round(4).tolist(),
        "x": names,
        "y": names,
        "text": cell_texts,
        "texttemplate": "%{text}",
        "textfont": {"color": style.TEXT_COLOR},
        "hovertemplate": "%{y} → %{x}: %{text}<extra></extra>",
        "colorscale": [[0, "#f4f8fb"], [0.6, style.WATER_COLORS[1]], [1, style.WATER_COLORS[2]]],
        "zmin": 0,
        "zmax": 1 if normalize else float(matrix.max()),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    table = pd.DataFrame(values, columns=[f"predicted {state}" for state in scale.states])
    table.insert(0, "observed", scale.states)
    return style.make_chart(
        "confusion-by-row" if normalize else "confusion-counts",
        [trace],
        table,
        synthetic,
        # Wrapped labels overlap at Plotly's default of 30 degrees.
        xaxis=style.make_axis(
            _("Predicted"), type="category", showgrid=False, autotickangles=[0, -90]
        ),
        yaxis=style.make_axis(_("Observed"), type="category", showgrid=False, autorange="reversed"),
        height=height,
    )


def plot_importance(importance: dict[str, float], synthetic: bool) -> Chart:
    table = pd.DataFrame(importance.items(), columns=["feature", "mda"]).sort_values("mda")
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": table["mda"].tolist(),
        "y": [style.wrap_label(get_feature_label(name), 26) for name in table["feature"]],
        "marker": {"color": style.CATEGORICAL_COLORS[0]},
        "hovertemplate": "%{y}: %{x:.1%}<extra></extra>",
    }
    x_axis = style.make_axis(tickformat=".0%", zeroline=True)
    x_axis["title"]["text"] = style.wrap_label(
        _("Share of the hit rate lost when shuffled (mda)"), 26
    )
    height = max(420, 90 + 34 * len(table))
    return style.make_chart(
        "importance",
        [trace],
        table[::-1],
        synthetic,
        xaxis=x_axis,
        yaxis=style.make_axis(type="category", dtick=1),
        height=height,
    )


def plot_calibration(scores: Scores, synthetic: bool) -> Chart:
    table = pd.DataFrame(scores.calibration, columns=["predicted", "observed", "cases"])
    diagonal = {
        "type": "scatter",
        "mode": "lines",
        "x": [0, 1],
        "y": [0, 1],
        "name": _("Perfect"),
        "line": {"color": style.MUTED_COLOR, "dash": "dot"},
    }
    measured = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": table["predicted"].tolist(),
        "y": table["observed"].tolist(),
        "customdata": table["cases"].tolist(),
        "name": _("This model"),
        "line": {"color": style.CATEGORICAL_COLORS[0]},
        "hovertemplate": "%{x:.0%} → %{y:.0%} (n = %{customdata})<extra></extra>",
    }
    probability_axis = {"range": [0, 1.02], "tickformat": ".0%"}
    x_axis = style.make_axis(_("Predicted chance of reaching a state"), **probability_axis)
    y_axis = style.make_axis(_("How often it happened"), **probability_axis)
    return style.make_chart(
        "calibration",
        [diagonal, measured],
        table,
        synthetic,
        xaxis=x_axis,
        yaxis=y_axis,
        height=420,
    )
