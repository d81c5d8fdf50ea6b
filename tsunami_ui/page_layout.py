"""The layout that all pages share (sidebar, status badges, messages) and their input guards."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from tsunami_core.i18n.messages import _, current_language, get_language_name, list_languages
from tsunami_ui.components import demo_loader
from tsunami_ui.components.browser_component import mount_run_barrier
from tsunami_ui.components.design_level import select_design_level
from tsunami_ui.components.job_status import show_job_progress
from tsunami_ui.components.widgets import (
    display_input_errors,
    escape_markdown,
    make_callback,
    select_one,
    show_download_button,
    stop_with_hint,
)
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.store import ProjectRecord
from tsunami_ui.state.workspace import Workspace
lazy from tsunami_core.project.project_file import PROJECT_SUFFIX, serialize_project
lazy from tsunami_core.reporting.exposure import is_exposure_only
lazy from tsunami_core.study import Study
lazy from tsunami_core.training.data import TrainingData
lazy from tsunami_ui.components import totals
lazy from tsunami_ui.components.column_units import select_column_units
lazy from tsunami_ui.panels.data import hazard
lazy from tsunami_ui.state.upload_queue import load_queued_files

ASSETS = Path(__file__).parent / "assets"
_SIDEBAR_WIDTH_PX = 220
_ASSETS_HTML = "<style>{}</style><script>{}</script><script>{}</script>".format(
    *((ASSETS / name).read_text(encoding="utf-8") for name in ("page.css", "page.js", "sidebar.js"))
)


def initialize_page() -> None:
    """Set the language and the page configuration, and put the workspace's token in the URL."""
    workspace = get_workspace()
    current_language.set(workspace.language)
    st.set_page_config(
        page_title="Tsunami Damage Explorer",
        page_icon=ASSETS / "icon.svg",
        layout="wide",
        initial_sidebar_state=_SIDEBAR_WIDTH_PX,
    )
    if st.query_params.get("project") != workspace.token:
        st.query_params["project"] = workspace.token


def run_page(page: st.Page) -> None:
    """Run `page` inside the shared layout. An `InputError` is shown as a warning."""
    workspace = get_workspace()
    st.session_state["page"] = page.url_path
    if workspace.queued_files:
        load_queued_files(workspace)
    with st.sidebar, st.container(gap="xsmall"):
        _show_sidebar(workspace)
    # Streamlit identifies elements by position. One container keeps the page's elements from
    # being remounted when the number of messages changes.
    with st.container():
        if page.url_path != "tour":
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.container():
                    _show_status_badges(workspace)
                if record := workspace.find_record():
                    _show_history_buttons(workspace, record)
        if workspace.save_error:
            message = _(
                "Changes are not being saved automatically. Use Save project. ({detail})",
                detail=workspace.save_error,
            )
            st.error(escape_markdown(message), icon=":material/error:")
        for message in workspace.pop_messages():
            st.warning(escape_markdown(message), icon=":material/warning:")
    demo_loader.schedule_demo_build()
    # The lambda defers the import, which the home page must not pay for.
    controls = {"design_level": select_design_level, "units": lambda: select_column_units()}
    with display_input_errors(controls):
        demo_loader.open_requested_demo(page.url_path)
        page.run()


def _show_sidebar(workspace: Workspace) -> None:
    # Streamlit has no translations, so page.css reads the upload button's label from --upload.
    upload_label_css = f"<style>:root {{ --upload: '{_('Upload')}'; }}</style>"
    # Screen readers, the choice of CJK glyphs and line breaking all depend on `lang`.
    language_script = f'<script>document.documentElement.lang = "{workspace.language}";</script>'
    st.html(_ASSETS_HTML + upload_label_css + language_script, unsafe_allow_javascript=True)
    mount_run_barrier()
    language_names = {code: get_language_name(code) for code in list_languages()}
    select_one(
        _("Language"),
        "language",
        language_names,
        workspace.language,
        lambda code: setattr(workspace, "language", code),
        label_visibility="collapsed",
    )
    if workspace.language != "en":
        st.caption(_("This translation was made by a language model."))
    if not workspace.is_empty:
        file_stem = (
            "project-synthetic"
            if workspace.has_buildings and workspace.study.inventory.synthetic
            else "project"
        )
        show_download_button(
            _("Save project"),
            file_stem + PROJECT_SUFFIX,
            lambda: serialize_project(workspace.project),
            icon=":material/save:",
            width="stretch",
        )
    for job in workspace.jobs.values():
        if job.is_running:
            show_job_progress(job, "sidebar")


def _show_history_buttons(workspace: Workspace, record: ProjectRecord) -> None:
    with st.container(horizontal=True, width="content", key="history"):
        for label, icon, offset, is_enabled in (
            (_("Undo"), "undo", -1, record.can_undo),
            (_("Redo"), "redo", 1, record.can_redo),
        ):
            st.button(
                label,
                key=icon,
                icon=f":material/{icon}:",
                type="tertiary",
                disabled=not is_enabled,
                on_click=make_callback(workspace.restore_revision),
                args=(offset,),
            )


def _show_status_badges(workspace: Workspace) -> None:
    if workspace.is_empty:
        st.markdown(f":gray-badge[{_('Nothing is loaded yet')}]")
        return
    study = workspace.study
    badges = []  # (color, icon, text)
    if workspace.has_buildings:
        scenario_features = study.get_scenario_features()
        scenario = study.project.scenarios[study.project.scenario]
        if scenario_features.synthetic:
            badges.append(("orange", "science", _("Synthetic data")))
        badges.append(
            (
                "blue",
                "home_work",
                _(
                    "{name}: {count} {count|building|buildings}",
                    name=study.inventory.name,
                    count=len(scenario_features),
                ),
            )
        )
        badges.append(
            ("blue", "waves", scenario.title)
            if scenario_features.intensities
            else ("gray", "waves", _("No depths yet"))
        )
    if workspace.has_buildings and is_exposure_only(study):
        badges.append(("gray", "show_chart", _("No damage model")))
    else:
        badges.append(
            (
                "blue",
                "show_chart",
                study.model.title if study.uses_model else _("Inspections alone"),
            )
        )
    st.markdown(
        " ".join(
            f":{color}-badge[:material/{icon}: {escape_markdown(text)}]"
            for color, icon, text in badges
        )
    )


def require_buildings() -> Study:
    """Return the study, or stop the page with a hint if it has no buildings."""
    if not get_workspace().has_buildings:
        stop_with_hint(
            _("This page needs buildings. Load yours, or try the demo town on the home page."),
            "data",
            _("Load buildings"),
        )
    return get_workspace().study


def require_depths() -> Study:
    """Return the study, or stop the page with a hint if it has no intensity measure or outline."""
    study = require_buildings()
    if not study.get_scenario_features().intensities:
        st.info(
            _(
                "This page needs water depths: a hazard map, or a depth column. Without depths, "
                "say where the water reached:"
            )
        )
        hazard.show_extent_choices(study)
        st.page_link("pages/data.py", label=_("Add a depth map"), icon=":material/arrow_forward:")
        st.stop()
    return study


def require_survey() -> tuple[Study, TrainingData]:
    """Return the study and its survey, or stop the page with a hint if it has no survey."""
    study = require_depths()
    if not study.has_survey:
        stop_with_hint(
            _("This page needs a damage survey: buildings with a column of observed damage."),
            "data",
            _("Load a survey"),
        )
    return study, study.survey


def require_damage_model(study: Study) -> None:
    """Stop the page with a hint if the model needs depths and there is only a flood outline."""
    if is_exposure_only(study):
        stop_with_hint(
            _(
                "This page needs a damage estimate. {model} needs water depths, and a flood "
                "outline gives none. Add depths, or train a model on a survey.",
                model=study.model.title,
            ),
            *(
                ("model", _("Train a model"))
                if study.has_survey
                else ("data", _("Add a depth map"))
            ),
        )


def show_results_heading(
    title: str,
    use_inspections: bool = True,
    show_exposure: Callable[[Study], None] | None = None,
    show_scenarios: Callable[..., None] | None = None,
) -> tuple[Study, int]:
    """Show a results page's title with the scenario and damage state pickers.

    Return the study and the lowest damage state that totals count. The study ignores inspections if
    `use_inspections` is false. If no damage can be estimated for lack of depths, `show_exposure`
    replaces the rest of the page. `show_scenarios` replaces the scenario picker.
    """
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    heading.title(title)
    if get_workspace().has_buildings:
        with heading:
            (show_scenarios or hazard.show_scenario_picker)(get_workspace().study, width=220)
    study = require_depths()
    if not use_inspections:
        study = study.without_inspections()
    if show_exposure and is_exposure_only(study):
        show_exposure(study)
        st.stop()
    require_damage_model(study)
    scale = study.prediction().scale
    with heading:
        return study, totals.select_state(scale, width=250)
