"""Feature sets page: Figs. 1 and 2 of Scorzini et al. 2024, computed on the survey."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components.widgets import select_tab
from tsunami_ui.panels.research import feature_sets

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title(_("Feature sets"))
study, survey = page_layout.require_survey()
tabs = {
    "sets": (_("Fig. 1: hit rates and importance"), feature_sets.show_sets_tab),
    "pairs": (_("Fig. 2: pairs of features"), feature_sets.show_pairs_tab),
}
with heading:
    show_tab = select_tab("sets-tab", tabs)
show_tab(study, survey)
st.caption(
    _(
        "The analyses of Scorzini et al. 2024 on your survey. Their Figs. 3–5 are on the "
        "Fragility page."
    )
)
