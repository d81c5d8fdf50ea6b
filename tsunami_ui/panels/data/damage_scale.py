"""The tab that sets the survey's damage scale, the order of its states and its scenario."""

from functools import partial

import pandas as pd
import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.exposure.damage_labels import SCALE_PRESETS, check_state_order
from tsunami_core.i18n.messages import _
from tsunami_core.project import edits
from tsunami_core.study import Study
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.widgets import (
    escape_markdown,
    make_callback,
    select_many,
    select_one,
    show_bullets,
)
from tsunami_ui.state.session import get_workspace


def show_damage_tab(study: Study) -> None:
    if not study.has_survey:
        st.info(
            _(
                "No column holds observed damage. It is needed only to train a model; published "
                "curves work without it."
            )
        )
        return
    workspace = get_workspace()
    counts = study.inventory.values["damage"].value_counts(sort=False)
    states = study.project.states
    order = list(counts.index)
    try:
        labels = study.labels
        codes_by_label = (
            pd.Series(labels.codes).groupby(study.inventory.values["damage"], observed=True).first()
        )
        order = list(codes_by_label[codes_by_label >= 0].sort_values().index)
        show_bullets(labels.notes)
        if (scenario_features := study.survey.scenario_features).has_feature("hMLIT"):
            check_state_order(labels, scenario_features.intensities["hMLIT"].values)
    except InputError as error:
        st.warning(escape_markdown(error), icon=":material/help:")
        suggested = error.choices[0].split(",") if error.choices else []
        if suggested and set(suggested) <= set(order):
            order = suggested  # such as the states without a code for "not surveyed"
    preset = states[0] if len(states) == 1 else None
    scale_labels = {None: _("Its own scale")} | {
        name: _(label) for name, label in SCALE_PRESETS.items()
    }
    select_one(
        _("Which scale is this?"),
        "scale",
        scale_labels,
        preset,
        lambda name: workspace.update_project(states=(name,) if name else ()),
        width=600,
    )
    if preset is None:
        selected_order = select_many(
            _("States from least to most damage. Leave out codes that are not states."),
            f"order-{order}",
            {raw_label: f"{raw_label} ({count:,})" for raw_label, count in counts.items()},
            order,
        )
        with st.container(horizontal=True):
            st.button(
                _("Use this order"),
                on_click=make_callback(
                    lambda: workspace.update_project(states=tuple(selected_order))
                ),
                disabled=len(selected_order) < 2,
            )
            st.button(
                _("Use the reverse"),
                on_click=make_callback(
                    lambda: workspace.update_project(states=tuple(selected_order[::-1]))
                ),
                disabled=len(selected_order) < 2,
            )
    scenarios, surveyed_index = study.project.scenarios, study.project.surveyed_scenario
    if len(scenarios) > 1 or surveyed_index is None:
        titles: dict[int | None, str] = {None: _("Choose…")} if surveyed_index is None else {}
        select_one(
            _("Which scenario caused this damage?"),
            "surveyed",
            titles | {scenario.id: scenario.title for scenario in scenarios},
            None if surveyed_index is None else scenarios[surveyed_index].id,
            partial(apply_edit, edits.select_surveyed_scenario),
            width=600,
        )
