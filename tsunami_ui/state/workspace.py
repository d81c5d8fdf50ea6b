"""One open project. Every change is validated, saved and then applied."""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import RLock
from typing import Any

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import LazyText, _, current_language
from tsunami_core.runtime.progress import ProgressCallback
from tsunami_ui.state.jobs import Job
from tsunami_ui.state.store import STORE_ERRORS, ProjectRecord, ProjectStore
lazy from tsunami_core.project.dropped_files import DroppedFile
lazy from tsunami_core.project.input_files import discard_replaced_results
lazy from tsunami_core.project.reconciliation import reconcile_settings
lazy from tsunami_core.project.settings import Project
lazy from tsunami_core.project.slots import PendingUpload
lazy from tsunami_core.study import Study
lazy from tsunami_ui.state.revisions import build_revision, restore_project

_MAX_RUNNING_JOBS = 3  # the error message in `start_job` states this value
_MAX_FINISHED_JOBS = 8


def generate_token() -> str:
    return secrets.token_urlsafe(16)


class Workspace:
    """The state that a project's tabs share: its study, widget values, messages and jobs."""

    # Not a dataclass: evaluating the field annotations would trigger the lazy imports.
    def __init__(self, store: ProjectStore, owner: str, token: str) -> None:
        self.owner = owner
        self.token = token
        self.language = current_language.get()
        self.widget_values: dict[str, Any] = {}  # by widget key
        self.messages: list[str] = []  # warnings that have not been shown yet
        self.pending_upload: PendingUpload | None = None
        self.queued_files: list[DroppedFile] = []  # they wait for `pending_upload` or buildings
        self.save_error: str | None = None  # why the store lacks the last change
        self.jobs: dict[str, Job] = {}
        self._store = store
        self._study: Study | None = None
        self._lock = RLock()

    @property
    def is_empty(self) -> bool:
        return self._study is None or (self.project.buildings is None and not self.project.models)

    @property
    def has_buildings(self) -> bool:
        return self._study is not None and self.project.buildings is not None

    @property
    def study(self) -> Study:
        if self._study is None:
            self._study = Study()
        return self._study

    @property
    def project(self) -> Project:
        return self.study.project

    def find_record(self) -> ProjectRecord | None:
        """None until the first change, and while the store lacks the last one."""
        with suppress(*STORE_ERRORS):
            return None if self.save_error else self._store.find_record(self.token)
        return None

    def set_initial_study(self, study: Study, is_saved: bool = False) -> None:
        """Start from `study`. Unless `is_saved`, nothing is stored until the first change."""
        study.validate_inputs()
        if is_saved:
            self._save_studies(study)
        self._study = study

    def edit_project(self, transform: Callable[[Project], Project]) -> None:
        """Apply `transform` atomically: on `InputError` the project is unchanged."""
        with self._lock:
            study = self.study.with_project(transform(self.project))
            study.validate_inputs()
            project, messages = reconcile_settings(self.project, study)
            study = study.with_project(project)
            if self.find_record():
                self._save_studies(study)
            elif build_revision(study).document != build_revision(self.study).document:
                self._save_studies(self.study, study)  # so that the first change can be undone
            self._replace_study(study)
            self.messages += messages

    def update_project(self, **changes: Any) -> None:
        self.edit_project(lambda _project: self.study.changed(**changes).project)

    def restore_revision(self, offset: int) -> None:
        """Undo (-1), reload (0) or redo (1). Does nothing if there is no such revision."""
        with self._lock:
            record = self.find_record()
            if record and (document := self._store.read_document(self.token, offset)):
                project = restore_project(self._store, document, record.name)
                # An id is never reused, since another tab may still show its scenario.
                next_id = max(project.next_scenario_id, self.project.next_scenario_id)
                study = self.study.with_project(replace(project, next_scenario_id=next_id))
                study.validate_inputs()
                self._store.move_head(self.token, offset)
                self._replace_study(study)

    def delete_project(self) -> None:
        """Delete the stored project, and empty the tabs that still show it."""
        with self._lock:
            for job in self.jobs.values():
                job.cancel()
            self._store.delete_project(self.token)
            self._study, self.pending_upload, self.save_error = None, None, None
            self.jobs, self.widget_values, self.queued_files = {}, {}, []

    def _replace_study(self, study: Study) -> None:
        discard_replaced_results(study.cache, self.project, study.project)
        self._study = study

    def _save_studies(self, *studies: Study) -> None:
        """A failing disk sets `save_error` and refuses nothing, so that no work is discarded."""
        revisions = list(map(build_revision, studies))
        try:
            self._store.add_revisions(self.token, self.owner, revisions)
            self.save_error = None
        except STORE_ERRORS as error:
            logging.getLogger(__name__).warning("The project was not saved: %s", error)
            self.save_error = str(error)

    def pop_messages(self) -> list[str]:
        """Return and clear the pending warnings, including unreported errors of failed jobs."""
        messages, self.messages = self.messages, []
        for job in self.jobs.values():
            if job.error and not job.is_reported:
                job.is_reported = True
                messages.append(f"{job.title}: {job.error}")
        return messages

    def get_job(self, key: str) -> Job | None:
        """Return the job for `key`, or None if there is none or it was cancelled."""
        job = self.jobs.get(key)
        return None if job is None or job.is_cancelled else job

    def start_job(self, key: str, title: LazyText, task: Callable[[ProgressCallback], Any]) -> None:
        """Start `task` unless its job is running. `key` must identify all of the task's inputs."""
        with self._lock:
            if (job := self.get_job(key)) and job.is_running:
                return
            if sum(job.is_running for job in self.jobs.values()) >= _MAX_RUNNING_JOBS:
                raise InputError(_("Three jobs are running already. Wait for one, or cancel it."))
            finished_keys = [job_key for job_key, job in self.jobs.items() if not job.is_running]
            retained_jobs = {
                job_key: job
                for job_key, job in self.jobs.items()
                if job_key not in finished_keys[:-_MAX_FINISHED_JOBS]
            }
            self.jobs = retained_jobs | {key: Job(title, task)}
