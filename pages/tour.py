"""Tour page: a step-by-step presentation of the demo study."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.schema.official_counts import get_headline_state
from tsunami_ui.components import demo_loader
from tsunami_ui.panels.results.tour import STEPS
from tsunami_ui.state.session import get_workspace

# The tour only reads the shared demo study, so it does not modify the session's project.
study = demo_loader.require_demo()
widget_values = get_workspace().widget_values
step_index = widget_values.get("tour-step", 0)
title, show_step = STEPS[step_index]


def set_step(index: int) -> None:
    widget_values["tour-step"] = index


with st.container(key="tour"):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(_(title))
        st.markdown(
            f":orange-badge[{_('Synthetic data')}] {step_index + 1} / {len(STEPS)}", width="content"
        )
        st.button(
            _("Back"),
            shortcut="Left",
            disabled=step_index == 0,
            on_click=set_step,
            args=(step_index - 1,),
        )
        is_last_step = step_index == len(STEPS) - 1
        st.button(
            _("Next"),
            type="primary",
            shortcut="Right",
            disabled=is_last_step,
            on_click=set_step,
            args=(step_index + 1,),
        )
    show_step(study, get_headline_state(study.model.scale))
