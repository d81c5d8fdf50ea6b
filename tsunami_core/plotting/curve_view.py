"""The curve explorer's figure for any fixed values, as a plot or as a frame of SVG paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.fragility.curves import Counting, Population, enforce_monotonicity
from tsunami_core.fragility.summaries import describe_curves
from tsunami_core.i18n.messages import _
from tsunami_core.models.model import Model
from tsunami_core.plotting.curve_charts import (
    DEFAULT_WIDTH_PX,
    Y_RANGE,
    FragilityPlot,
    Overlay,
    Trace,
)
from tsunami_core.prediction.model_frame import FixedValues
from tsunami_core.prediction.result import Prediction

PANEL_SIZE = 2000  # the width and height of a panel, in the coordinates of a frame's paths
# Plotly's dash patterns, for lines up to 3 px wide.
_DASH_ARRAYS = {
    "solid": "none",
    "dot": "3 3",
    "dash": "9 9",
    "longdash": "15 15",
    "dashdot": "9 3 3 3",
}


@dataclass(frozen=True)
class CurveView:
    """Every input of the explorer's figure except the fixed values."""

    population: Population
    feature: str | None
    counting: Counting = "probabilities"
    refits: Sequence[Model] = ()
    use_panels: bool = True
    observed_labels: DamageLabels | None = None
    # The prediction of published curves, and their state for each of the model's states.
    overlay: tuple[Prediction, dict[int, int]] | None = None
    filter_text: str = ""
    width_px: int = DEFAULT_WIDTH_PX

    def make_plot(self, fixed_value_sets: Sequence[FixedValues]) -> FragilityPlot:
        population, labels = self.population, self.observed_labels
        model = population.prediction.model
        return FragilityPlot(
            model,
            [
                population.get_curves(fixed, self.counting, self.refits)
                for fixed in fixed_value_sets
            ],
            self.feature,
            self._describe_lines(),
            self.use_panels,
            observed=[
                population.compute_observed_exceedance(labels.codes, fixed)
                for fixed in fixed_value_sets
                if labels
            ],
            overlay=self._build_overlay(fixed_value_sets[0]),
            filter_text=self.filter_text,
            quoted_state=len(model.scale) - 1,
            width_px=self.width_px,
        )

    def _describe_lines(self) -> str:
        line_caption = (
            _("Line: share of predicted classes, at each bin's midpoint.")
            if self.counting == "classes"
            else _("Line: mean probability.")
        )
        band_caption = (
            _("Band: how sure the model is (10th–90th).")
            if self.refits
            else _("Band: how groups of 20 buildings differ (10th–90th).")
        )
        return f"{line_caption} {band_caption}"

    def _build_overlay(self, fixed: FixedValues) -> Overlay | None:
        if self.overlay is None:
            return None
        prediction, state_map = self.overlay
        common_values = {name: value for name, value in fixed.items() if name != self.feature}
        population = self.population.with_prediction(prediction)
        exceedance = enforce_monotonicity(
            population.predict_bin_exceedance(common_values, "probabilities")
        )
        by_state = {state: exceedance[:, other - 1] for state, other in state_map.items()}
        return Overlay(prediction.model.title, self.population.mean_x, by_state)


def describe_plot(plot: FragilityPlot) -> tuple[str, str]:
    """The sentence on the marked point, and its caveats."""
    assert plot.quoted_state is not None
    sentence, *caveats = describe_curves(
        plot.model, plot.compared_curves, plot.feature, plot.quoted_state
    )
    return sentence, " ".join(caveats)


def make_frame(plot: FragilityPlot) -> dict[str, Any]:
    """Everything in `plot` that a fixed value changes: plain texts, and each panel's SVG paths."""
    panels: dict[str, list[dict[str, Any]]] = {}
    x_max = plot.x_range[1]
    for trace in plot.make_traces():
        panels.setdefault(trace["xaxis"] + trace["yaxis"], []).extend(_make_paths(trace, x_max))
    sentence, caveats = describe_plot(plot)
    return {
        "sentence": sentence,
        "caveats": caveats,
        "legend": [lines for lines, _trace in plot.list_legend_entries()],
        "notes": plot.list_note_lines(),
        "panels": panels,
    }


def _make_paths(trace: Trace, x_max: float) -> list[dict[str, Any]]:
    """The attributes of the SVG paths that draw `trace`."""
    y_min, y_max = Y_RANGE
    x_scale, y_scale = PANEL_SIZE / (x_max or 1), PANEL_SIZE / (y_max - y_min)
    points = [
        None if x is None or y is None else f"{x * x_scale:.0f},{(y_max - y) * y_scale:.0f}"
        for x, y in zip(trace["x"], trace["y"], strict=True)
    ]
    if marker := trace.get("marker"):
        # A circle would be stretched with its panel. The round cap of a stroke is not.
        outline = marker["line"]
        discs = ((outline["color"], outline["width"]), (marker["color"], -outline["width"]))
        return [
            {
                "d": f"M{point}h0.01",
                "stroke": color,
                "stroke-width": size + size_offset,
                "stroke-linecap": "round",
            }
            for point, size in zip(points, marker["size"], strict=True)
            for color, size_offset in discs
            if point
        ]
    commands = (
        ("L" if previous else "M") + point
        for previous, point in zip([None, *points], points, strict=False)
        if point
    )
    line = trace["line"]
    return [
        {
            "d": "".join(commands),
            "fill": trace.get("fillcolor", "none"),
            "stroke": line["color"],
            "stroke-width": line["width"],
            "stroke-dasharray": _DASH_ARRAYS[line["dash"]],
        }
    ]
