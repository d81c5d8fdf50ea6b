"""What if page: the effect of an intervention on the predicted damage."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components.map_view import MapOptions
from tsunami_ui.panels.results import what_if

study, state = page_layout.show_results_heading(_("What if"), use_inspections=False)
controls_column, results_column = st.columns([1, 3.2], gap="large")
with controls_column:
    what_if.show_controls(study)
with results_column:
    what_if.show_result(study, state, MapOptions(height=380))
    what_if.show_caution()
