"""A Plotly chart with PNG, SVG and CSV downloads."""

import html

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.io.export import serialize_csv
from tsunami_core.plotting.style import Chart
from tsunami_ui.components.browser_component import mount_component
from tsunami_ui.components.widgets import show_download_button

_LAYOUT_WIDTHS_PX = (680, 560, 440, 350, 290)


def measure_chart_width(key: str) -> int:
    """The largest of `_LAYOUT_WIDTHS_PX` that fits the current container.

    It is the first until the browser has reported another, which reruns the page.
    """
    component_key, stored_key = f"width-{key}", f"stored-width-{key}"
    reported = st.session_state.get(component_key, {}).get("width")
    if reported in _LAYOUT_WIDTHS_PX:
        st.session_state[stored_key] = reported  # unlike widget state, this survives a page switch
    width_px = st.session_state.get(stored_key, _LAYOUT_WIDTHS_PX[0])
    data = {"widths": _LAYOUT_WIDTHS_PX, "width": width_px}
    mount_component("chart_width", component_key, data, on_width_change=lambda: None)
    return width_px


def show_chart(chart: Chart, key: str = "") -> None:
    """Show `chart`. `key` distinguishes charts of the same name on one page.

    The browser renders the PNG and SVG downloads; see `page.js`.
    """
    name = f"{chart.name}-{key}" if key else chart.name
    config = {"displayModeBar": False}
    with st.container(key=f"chart-{name}", gap=None):
        st.plotly_chart(chart.figure, theme=None, config=config, key=f"figure-{name}")
        with st.container(
            horizontal=True, horizontal_alignment="right", vertical_alignment="center"
        ):
            tooltip = html.escape(_("Download the figure"))
            buttons = (
                f'<button class="save-figure" title="{tooltip}" value="{image_format}" '
                f'data-file-stem="{html.escape(name)}">{image_format.upper()}</button>'
                for image_format in ("png", "svg")
            )
            st.html("".join(buttons), width="content")
            show_download_button(
                "CSV", f"{name}.csv", lambda: serialize_csv(chart.table), icon=None, type="tertiary"
            )
