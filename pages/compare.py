"""Compare page: models against the survey or each other, after Vescovo et al. 2023."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components.widgets import select_tab
from tsunami_ui.panels.research import model_disagreement, survey_comparison

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title(_("Compare models"))
study = page_layout.require_depths()
tabs = {"other": (_("Against each other"), model_disagreement.show_disagreement)}
if study.has_survey:
    tabs = {"survey": (_("Against the survey"), survey_comparison.show_survey_comparison)} | tabs
with heading:
    show_tab = select_tab("compare-tab", tabs)
show_tab(study)
st.caption(
    _(
        "Can curves from one disaster estimate damage in another, and does a forest do better? "
        "After Vescovo et al. 2023."
    )
)
