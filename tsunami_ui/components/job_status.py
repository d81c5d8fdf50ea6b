"""The start button, progress bar and result of a background job."""

from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.i18n.messages import LazyText, _, current_language
from tsunami_ui.components.widgets import escape_markdown, make_callback
from tsunami_ui.state.jobs import Job
from tsunami_ui.state.session import get_workspace
lazy from tsunami_core.study import Study


@st.fragment(run_every=0.5)
def show_job_progress(job: Job, location: str = "page") -> None:
    """Show a progress bar, and rerun the page when `job` ends.

    `location` makes the Cancel button's key unique. The value "shared" omits the button, for a job
    that all sessions use.
    """
    current_language.set(get_workspace().language)
    if not job.is_running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.progress, escape_markdown(f"{job.title} {job.progress:.0%}"))
        if location != "shared":
            st.button(_("Cancel"), key=f"cancel-{location}-{id(job)}", on_click=job.cancel)


def find_job(study: Study, task: partial) -> Job | None:
    """Return the job that was started for `task` on the current survey of `study`, or None."""
    return get_workspace().get_job(study.make_task_key(task))


def start_job(study: Study, task: partial, title: LazyText) -> None:
    """Run `task(survey=..., progress=...)` in the background."""
    survey = study.survey
    get_workspace().start_job(
        study.make_task_key(task), title, lambda progress: task(survey=survey, progress=progress)
    )


def show_job_result(study: Study, task: partial, button_label: str, title: LazyText) -> Any:
    """Return the result of `task`, or show a button or its progress and return None."""
    job = find_job(study, task)
    if job and job.is_running:
        show_job_progress(job)
        return None
    if job and job.error:
        st.error(escape_markdown(job.error), icon=":material/error:")
    if job is None or job.error:
        st.button(
            button_label,
            type="primary",
            on_click=make_callback(start_job),
            args=(study, task, title),
        )
    return job.result if job else None
