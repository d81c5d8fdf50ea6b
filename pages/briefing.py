"""Briefing page: a preview of the printable briefing, and its downloads."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.reporting.briefing import render_briefing_html, render_briefing_xlsx
from tsunami_core.reporting.exposure import is_exposure_only
from tsunami_ui import page_layout
from tsunami_ui.components import totals
from tsunami_ui.components.widgets import bind_widget, show_download_button
from tsunami_ui.panels.data.hazard import show_scenario_picker
from tsunami_ui.state.session import get_workspace

st.title(_("Briefing"))
study = page_layout.require_buildings().with_hazard_scenario()
if not study.list_hazard_scenarios():
    page_layout.require_depths()  # stops the page with a hint
has_estimate = not is_exposure_only(study)
source = study.prediction() if has_estimate else study.get_scenario_features()
file_stem = "briefing-synthetic" if source.synthetic else "briefing"
briefing_html = render_briefing_html(study)

with st.container(horizontal=True, vertical_alignment="bottom"):
    bind_widget(
        st.text_input,
        _("Name of the town"),
        "title",
        study.project.title,
        lambda title: get_workspace().update_project(title=title),
    )
    show_scenario_picker(study)
    if has_estimate:
        totals.select_state(study.prediction().scale, width=250)
with st.container(horizontal=True):
    show_download_button(
        _("Download the briefing"), f"{file_stem}.html", lambda: briefing_html, type="primary"
    )
    show_download_button(
        _("Its tables for Excel"), f"{file_stem}.xlsx", lambda: render_briefing_xlsx(study)
    )
st.caption(
    _(
        "The briefing is one file that opens in any browser with no network. Print it from "
        "there, on A4 or to PDF."
    )
)
st.iframe(briefing_html, height=900)
