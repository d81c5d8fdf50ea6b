"""The inspection files, and the choices that an update from them depends on."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.features.scenario import Status
from tsunami_core.i18n.messages import _
from tsunami_core.impact.inspection_planning import build_field_list
from tsunami_core.project import edits
from tsunami_core.study import Study
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.tables import show_csv_download
from tsunami_ui.components.uploads import show_uploader
from tsunami_ui.components.widgets import make_callback, select_one
from tsunami_ui.panels.data import damage_scale
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.upload_queue import drop_files

_FIRST_LIST_COUNT = 200


def check_inspections(study: Study) -> bool:
    """Return whether there are results to show, and otherwise show the next step."""
    if not study.has_survey:
        _show_first_list(study)
        return False
    try:
        _labels = study.labels
    except InputError:
        damage_scale.show_damage_tab(study)
        return False
    project = study.project
    if project.use_inspections and project.scenario != project.surveyed_scenario:
        st.info(_("The inspections belong to another scenario than the selected one."))
        st.button(
            _("They belong to this scenario"),
            on_click=make_callback(apply_edit),
            args=(edits.select_surveyed_scenario, project.scenarios[project.scenario].id),
        )
        return False
    if not project.use_inspections:
        st.button(
            _("Estimate from these inspections"),
            type="primary",
            on_click=make_callback(
                lambda: apply_edit(edits.select_inspection_prior, study.can_update_model)
            ),
        )
    return project.use_inspections


def show_inspection_uploader(study: Study) -> None:
    def handle_uploads(uploads: list[Any]) -> None:
        drop_files(get_workspace(), [(upload.name, upload) for upload in uploads], "inspections")

    files = study.project.buildings.inspections if study.project.buildings else ()
    label = _("Drop each day's inspections")
    show_uploader(
        f"{label} ({len(files)})" if files else label,
        "inspections",
        handle_uploads,
        help=_(
            "A damage column, and each building's id or location. A later record replaces an "
            "earlier one. The files are listed on Data."
        ),
    )


def _show_first_list(study: Study) -> None:
    features = study.get_scenario_features()
    wet_rows = np.flatnonzero(features.get_status(features.default_intensity) == Status.WET)
    rows = np.random.default_rng(study.project.seed).permutation(wet_rows)[:_FIRST_LIST_COUNT]
    st.info(_("There are no inspections yet. Start with a random sample of the flooded buildings."))
    show_csv_download(
        _("Field list of {count} buildings", count=len(rows)),
        "field-list",
        build_field_list(study.site, rows),
        features.synthetic,
    )


def show_prior_picker(study: Study) -> None:
    project = study.project
    select_one(
        _("Estimate from"),
        "inspection-prior",
        {
            False: _("Inspections alone"),
            True: _("Inspections and {model}", model=study.model.title),
            None: _("The model alone"),
        },
        project.inspections.uses_model if project.use_inspections else None,
        partial(apply_edit, edits.select_inspection_prior),
        width=250,
    )


def show_targeting_question(study: Study) -> None:
    is_targeted = study.project.inspections.is_targeted
    labels: dict[bool | None, str] = {None: _("Not stated")} if is_targeted is None else {}
    select_one(
        _("Did teams go to reported damage first?"),
        "inspection-targeting",
        labels | {False: _("No"), True: _("Yes")},
        is_targeted,
        lambda answer: apply_edit(edits.update_section, "inspections", is_targeted=answer),
        widget=st.radio,
        horizontal=True,
    )
