"""Loads the shared demo study once in a background job, while the user reads the home page."""

from functools import cache
from importlib import import_module
from threading import Lock, Timer

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import lazy_gettext
from tsunami_core.runtime.progress import ProgressCallback, scale_progress
from tsunami_ui.components.job_status import show_job_progress
from tsunami_ui.state.jobs import Job
from tsunami_ui.state.session import DEMO_TOKEN_PREFIX, create_workspace, switch_workspace
lazy from tsunami_core.demo.disk_cache import load_demo_study
lazy from tsunami_core.demo.showcase import TOUR_INTERVENTION
lazy from tsunami_core.plotting.maps.backdrop import get_backdrop
lazy from tsunami_core.study import Study

_START_DELAY_S = 0.5
_job_lock = Lock()


def _load_demo_study(progress: ProgressCallback) -> Study:
    """The study with the results that the Map page needs, which is the first to open."""
    study = load_demo_study(progress=scale_progress(progress, 0.05, 0.95))
    study.impact().town  # noqa: B018
    get_backdrop(study)  # cached now, so that copies of the study share its terrain
    import_module("tsunami_ui.panels.results.damage_map")
    return study


def _warm_up_demo() -> None:
    """Load the demo, then fill its cache for the other result pages."""
    job = get_demo_job()
    job.finished.wait()
    if study := job.result:
        get_backdrop(study).terrain  # noqa: B018
        study.groups("district")
        study.changed(change=TOUR_INTERVENTION).evaluate_intervention()
        study.impact(scenario=1).town  # noqa: B018


@cache
def _start_demo_job() -> Job:
    return Job(lazy_gettext("Building the demo towns"), _load_demo_study)


def get_demo_job() -> Job:
    """Return the process's demo job, starting it on the first call."""
    with _job_lock:
        return _start_demo_job()


@cache
def schedule_demo_build() -> None:
    """Start the demo job after a delay, so that it does not slow the first page's rendering."""
    timer = Timer(_START_DELAY_S, _warm_up_demo)
    timer.daemon = True
    timer.start()


def require_demo() -> Study:
    """Return the demo study, or show a progress bar and stop the page while it is being built."""
    job = get_demo_job()
    if job.is_running:
        show_job_progress(job, "shared")
        st.stop()
    if job.error:
        _start_demo_job.cache_clear()
        raise InputError(job.error)
    return job.result


def open_requested_demo(page: str) -> None:
    """Open the demo as a new project once it is built. Going to another page cancels that."""
    if st.session_state.pop("is_demo_requested", False):
        st.session_state["demo_page"] = page
    if st.session_state.pop("demo_page", None) != page:
        return
    if get_demo_job().is_running:
        st.session_state["demo_page"] = page
    study = require_demo()
    st.session_state.pop("demo_page", None)
    workspace = create_workspace(DEMO_TOKEN_PREFIX)
    workspace.set_initial_study(study.copy())
    switch_workspace(workspace)
    st.rerun()
