"""Controls for an intervention, and its result compared with the baseline."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.impact.interventions import Intervention, InterventionResult
from tsunami_core.impact.rebuilding import list_rebuild_options
from tsunami_core.impact.totals import Impact
from tsunami_core.plotting.maps import colorings
from tsunami_core.project import edits
from tsunami_core.reporting import interventions as reporting
from tsunami_core.schema.intensity import EXTENT
from tsunami_core.study import Study
from tsunami_ui.components.group_filter import show_group_filter
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.tables import show_static_table, show_table_note
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    make_callback,
    select_one,
    show_bullets,
)
from tsunami_ui.state.session import get_workspace


def _update_intervention(**changes: Any) -> None:
    apply_edit(edits.update_section, "change", **changes)


def show_controls(study: Study) -> None:
    intervention = study.project.change
    st.button(
        _("Reset the changes"),
        icon=":material/restart_alt:",
        disabled=intervention == Intervention(),
        on_click=make_callback(lambda: get_workspace().update_project(change=Intervention())),
    )
    st.subheader(_("The water"))
    if lacks_depth := study.model.intensity == EXTENT:
        st.caption(_("This model uses no depths, so the water cannot be changed."))
    bind_widget(
        st.slider,
        _("Scale the depth"),
        "depth-factor",
        float(intervention.depth_factor),
        lambda factor: _update_intervention(depth_factor=factor),
        min_value=0.25,
        max_value=3.0,
        step=0.05,
        format="× %.2f",
        disabled=lacks_depth,
    )
    bind_widget(
        st.slider,
        _("Raise the depth (m)"),
        "depth-added",
        float(intervention.depth_added_m),
        lambda depth_m: _update_intervention(depth_added_m=depth_m),
        min_value=-3.0,
        max_value=5.0,
        step=0.1,
        format="%+.1f",
        disabled=lacks_depth,
    )
    st.subheader(_("The buildings"))
    # The project's structure is listed even if it was chosen under another model.
    structures = list_rebuild_options(study.model, study.site)
    structures += filter(None, [intervention.rebuild_as])
    # The keys are (remove, rebuild_as).
    action_labels: dict[tuple[bool, str | None], str] = {
        (False, None): _("Leave them as they are"),
        (True, None): _("Remove them"),
        **{(False, name): reporting.format_rebuild_action(name) for name in structures},
    }
    select_one(
        _("Action"),
        "act",
        action_labels,
        (True, None) if intervention.remove else (False, intervention.rebuild_as),
        lambda action: _update_intervention(remove=action[0], rebuild_as=action[1]),
    )
    if intervention.is_active:
        st.subheader(_("Apply all the changes to"))
        show_group_filter(
            study.site,
            "change",
            intervention.group,
            partial(apply_edit, edits.change_intervention_group),
        )


def show_result(study: Study, state: int, options: MapOptions) -> None:
    intervention = study.project.change
    if not intervention.is_active:
        st.info(_("Change the water or the buildings, and the result appears here."))
        return
    st.markdown(escape_markdown(reporting.describe_intervention(intervention)))
    result, before, after = study.evaluate_intervention()
    refusal = reporting.describe_refusal(result, before, state)
    if refusal or after is None:
        st.warning(escape_markdown(refusal), icon=":material/visibility_off:")
        return
    headline = reporting.format_intervention_headline(result, before, after, state)
    st.markdown(f"##### {escape_markdown(headline)}")
    show_map(study, "what-if", color_by_intervention(result, before, after, state), options)
    table = reporting.build_intervention_table(result, before, after, state)
    show_static_table(table.formatted)
    show_table_note(table)
    show_bullets(result.notes, small=True)


def color_by_intervention(
    result: InterventionResult, before: Impact, after: Impact, state: int
) -> colorings.Coloring:
    probability_after = np.full(len(before.values), np.nan)
    probability_after[result.remaining_rows] = after.prediction.exceedance[:, state - 1]
    states_label = before.prediction.scale.at_least(state)
    return colorings.color_by_change(
        states_label, before.prediction.exceedance[:, state - 1], probability_after
    )


def show_caution() -> None:
    st.caption(
        _(
            "A model learns associations, which are no proof of cause. Flooding is not "
            "simulated: to test a new seawall, load its simulated depths as another scenario."
        )
    )
