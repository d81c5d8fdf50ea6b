"""Fragility page: the curve explorer, for the selected model or a paper figure's model."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.panels.estimate import explorer

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title(_("Fragility curves"))
study = page_layout.require_depths()
with st.container():
    model = explorer.select_paper_figure(study, heading)
if model:
    if model is study.model:
        page_layout.require_damage_model(study.without_inspections())
    explorer.show_explorer(model)
