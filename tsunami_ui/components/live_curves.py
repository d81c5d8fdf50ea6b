"""Sliders that redraw the curves and their sentence while held; see `live_curves.js`."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsunami_core.features.registry import format_feature_value
from tsunami_core.i18n.messages import current_language
from tsunami_core.plotting.curve_charts import FragilityPlot
from tsunami_core.plotting.curve_view import PANEL_SIZE, CurveView, describe_plot, make_frame
from tsunami_core.prediction.model_frame import FixedValues
from tsunami_ui.components.browser_component import mount_component, read_asset
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.frame_server import FrameBatch
from tsunami_ui.state.session import get_workspace

_COMPONENT_KEY = "curve-sliders"


@dataclass(frozen=True)
class Slider:
    key: str  # in `Workspace.widget_values`
    label: str
    feature: str
    positions: tuple[float, ...]
    value: float  # one of `positions`
    curve_index: int | None  # None if the value applies to every curve

    def apply_value(
        self, fixed_value_sets: Sequence[FixedValues], value: float
    ) -> list[FixedValues]:
        return [
            {**fixed, self.feature: value} if self.curve_index in (None, index) else fixed
            for index, fixed in enumerate(fixed_value_sets)
        ]


def show_live_curves(
    view: CurveView,
    plot: FragilityPlot,
    fixed_value_sets: Sequence[FixedValues],
    sliders: Sequence[Slider],
    slider_container: DeltaGenerator,
) -> None:
    """Show `plot` and its sentence, and `sliders` in `slider_container`."""
    sentence, caveats = map(html.escape, describe_plot(plot))
    st.html(
        f"<style>{read_asset('live_curves.css')}</style>"
        f'<p class="curve-sentence">{sentence}</p><p class="curve-caveats">{caveats}</p>'
    )
    # The session holds the batches, because the server's references to them are weak.
    previous_batches = st.session_state.get("frame-batches", {})
    batches = st.session_state["frame-batches"] = {
        slider.key: _get_batch(view, fixed_value_sets, slider, previous_batches.get(slider.key))
        for slider in sliders
    }
    values = {slider.key: slider.value for slider in sliders}
    show_chart(plot.make_chart(view.population.prediction.synthetic, meta=values))
    if not sliders:
        return
    data = {
        "panelSize": PANEL_SIZE,
        "releaseId": st.session_state.get("slider-release-id"),
        "sliders": [
            {
                "key": slider.key,
                "label": slider.label,
                "positions": slider.positions,
                "texts": [format_feature_value(slider.feature, x) for x in slider.positions],
                "value": slider.value,
                "url": batches[slider.key].url,
            }
            for slider in sliders
        ],
    }
    with slider_container:
        mount_component(
            "live_curves", _COMPONENT_KEY, data, on_release_change=lambda: _store_values(sliders)
        )


def _store_values(sliders: Sequence[Slider]) -> None:
    if not (release := st.session_state[_COMPONENT_KEY].get("release")):
        return
    st.session_state["slider-release-id"] = release["id"]
    for slider in sliders:
        if (value := release["values"].get(slider.key)) in slider.positions:
            get_workspace().widget_values[slider.key] = float(value)


def _get_batch(
    view: CurveView,
    fixed_value_sets: Sequence[FixedValues],
    slider: Slider,
    previous: FrameBatch | None,
) -> FrameBatch:
    """Reuse `previous` if only this slider has moved, so that the browser keeps its frames."""
    other_values = slider.apply_value(fixed_value_sets, 0.0)
    inputs = view, other_values, slider.positions, current_language.get()
    if previous and previous.inputs == inputs:
        return previous

    def make_slider_frame(index: int) -> dict[str, Any]:
        return make_frame(view.make_plot(slider.apply_value(other_values, slider.positions[index])))

    return FrameBatch(inputs, make_slider_frame, len(slider.positions))
