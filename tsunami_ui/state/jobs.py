"""Background jobs. Each runs in a thread, so it survives a page switch or a reload."""

import logging
from collections.abc import Callable
from contextvars import copy_context
from threading import Event, Thread
from typing import Any

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import LazyText, _
from tsunami_core.runtime.progress import ProgressCallback


class _JobCancelled(BaseException):
    """Stops a cancelled task. A BaseException, so that `except Exception` does not catch it."""


class Job:
    """Runs `task(progress)` in a daemon thread, which starts immediately.

    Cancellation is cooperative: the task stops at its next call to `progress`. `error` is the
    message of a failed task, and `is_reported` is true once the workspace has returned it.
    """

    def __init__(self, title: LazyText, task: Callable[[ProgressCallback], Any]) -> None:
        self.title = title
        self.progress = 0.0
        self.result: Any = None
        self.error: str | None = None
        self.is_cancelled = False
        self.is_reported = False
        self.finished = Event()
        Thread(target=copy_context().run, args=(self._run_task, task), daemon=True).start()

    @property
    def is_running(self) -> bool:
        return not (self.finished.is_set() or self.is_cancelled)

    def cancel(self) -> None:
        self.is_cancelled = True

    def _report_progress(self, fraction: float) -> None:
        if self.is_cancelled:
            raise _JobCancelled
        self.progress = min(max(fraction, self.progress), 1.0)

    def _run_task(self, task: Callable[[ProgressCallback], Any]) -> None:
        try:
            self.result = task(self._report_progress)
        except _JobCancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = _(
                "The work failed unexpectedly, and nothing was changed. ({detail})",
                detail=repr(error),
            )
        finally:
            self.finished.set()
