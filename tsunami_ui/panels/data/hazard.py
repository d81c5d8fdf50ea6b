"""Controls for the scenarios and their hazard layers."""

import math
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from tsunami_core.features.scenario import STATUS_LABELS, Status
from tsunami_core.i18n.messages import _
from tsunami_core.project import edits
from tsunami_core.project.settings import Scenario
from tsunami_core.schema.intensity import DEPTH, EXTENT, EXTENT_LAYER, SCENARIO_LAYERS
from tsunami_core.study import Study
from tsunami_ui.components.column_units import select_column_units
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.uploads import show_layer_uploader
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    make_callback,
    select_one,
    show_cards,
)


def show_scenario_picker(study: Study, **widget_kwargs: Any) -> None:
    """Show the scenario picker if the project has more than one scenario."""
    if len(study.project.scenarios) > 1:
        select_one(
            _("Scenario"),
            "scenario",
            {scenario.id: scenario.title for scenario in study.project.scenarios},
            study.project.scenarios[study.project.scenario].id,
            partial(apply_edit, edits.select_scenario),
            **widget_kwargs,
        )


def show_scenario_slider(study: Study, **widget_kwargs: Any) -> None:
    """Show a slider with one stop for each scenario that has a hazard, by return period.

    Scenarios without a return period come last. There is no stop between two scenarios, because
    an interpolated flood would be one that nobody has modelled.
    """
    project = study.project
    indices = study.list_hazard_scenarios()
    if project.scenario not in indices:  # the picker is the way out of an empty scenario
        show_scenario_picker(study, **widget_kwargs)
    elif len(indices) > 1:
        scenarios = sorted(
            (project.scenarios[index] for index in indices),
            key=lambda scenario: scenario.return_period_years or math.inf,
        )
        select_one(
            _("Scenario"),
            "scenario-slider",
            {scenario.id: scenario.title for scenario in scenarios},
            project.scenarios[project.scenario].id,
            partial(apply_edit, edits.select_scenario),
            widget=st.select_slider,
            **widget_kwargs,
        )


def _update_scenario(scenario_id: int, **changes: Any) -> None:
    apply_edit(edits.update_scenario, scenario_id, **changes)


def show_scenario_editor(study: Study, scenario: Scenario) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bind_widget(
            st.text_input,
            _("Name"),
            f"name-{scenario.id}",
            scenario.name,
            lambda name: _update_scenario(scenario.id, name=name),
            placeholder=scenario.title,
        )
        return_period_years = scenario.return_period_years and float(scenario.return_period_years)
        bind_widget(
            st.number_input,
            _("Return period (years)"),
            f"years-{scenario.id}",
            return_period_years,
            lambda years: _update_scenario(scenario.id, return_period_years=years),
            min_value=1.0,
            step=100.0,
            format="%g",
        )
        if len(study.project.scenarios) > 1:
            st.button(
                _("Remove scenario"),
                key=f"remove-scenario-{scenario.id}",
                on_click=make_callback(apply_edit),
                args=(edits.remove_scenario, scenario.id),
            )
        # An inventory can have many return periods, so their upload boxes are shown on request.
        shows_uploaders = (
            not scenario.columns
            or scenario.layers
            or bind_widget(st.toggle, _("Add a map"), f"add-map-{scenario.id}", False)
        )
    if scenario.active_columns:
        st.caption(escape_markdown(" · ".join(item.header for item in scenario.active_columns)))
    if not shows_uploaders:
        return
    for column, kind in zip(st.columns(len(SCENARIO_LAYERS)), SCENARIO_LAYERS, strict=True):
        with column:
            show_layer_uploader(kind, scenario_id=scenario.id)
    _show_all_flooded_toggle(scenario, "editor")


def _show_all_flooded_toggle(scenario: Scenario, key: str) -> None:
    if EXTENT_LAYER not in scenario.layers:
        bind_widget(
            st.toggle,
            _("Every building was in the affected area"),
            f"all-flooded-{key}-{scenario.id}",
            scenario.is_all_flooded,
            lambda is_enabled: _update_scenario(scenario.id, is_all_flooded=is_enabled),
        )


def show_extent_choices(study: Study) -> None:
    """Offer the two inputs that replace depths: a flood outline, or every building."""
    scenario = study.project.scenarios[study.project.scenario]
    if EXTENT_LAYER in scenario.layers:
        return
    if scenario.is_all_flooded:
        _show_all_flooded_toggle(scenario, "choices")
        return
    outline_column, all_column = st.columns(2, border=True)
    with outline_column:
        show_layer_uploader(
            EXTENT_LAYER,
            help=_("Polygons of the flooded area. Buildings inside are flooded, with no depth."),
            scenario_id=scenario.id,
        )
    with all_column:
        st.markdown(f"**{_('No flood outline either?')}**")
        _show_all_flooded_toggle(scenario, "choices")


def show_scenarios_tab(study: Study) -> None:
    if study.get_period_headers():
        with st.container(horizontal=True):
            select_column_units(only_unread=False)
    for scenario in study.project.scenarios:
        with st.container(border=True):
            show_scenario_editor(study, scenario)
    add_scenario = make_callback(partial(apply_edit, edits.add_scenario))
    st.button(_("Add a scenario"), icon=":material/add:", on_click=add_scenario)


def show_status_counts(status: np.ndarray, has_depths: bool = True) -> None:
    captions = (
        _("Wet: depth above 0") if has_depths else _("In the affected area; no depth"),
        _("Dry: no tsunami damage"),
        _("No value here; not known to be safe"),
        _("Past its edge; not known to be safe"),
    )
    counts = (f"{count:,}" for count in np.bincount(status, minlength=len(Status)))
    show_cards(zip(map(_, STATUS_LABELS), counts, captions, strict=True))


def show_nodata_toggle(study: Study) -> None:
    scenario = study.project.scenarios[study.project.scenario]
    intensities = study.get_scenario_features().intensities
    depth = intensities.get(DEPTH) or intensities.get(EXTENT)
    if scenario.blank_is_dry or (depth and depth.is_nodata.any()):
        bind_widget(
            st.toggle,
            _("This map shows only the flooded area: count buildings with no depth as not flooded"),
            f"blank-is-dry-{scenario.id}",
            scenario.blank_is_dry,
            lambda is_enabled: _update_scenario(scenario.id, blank_is_dry=is_enabled),
        )
