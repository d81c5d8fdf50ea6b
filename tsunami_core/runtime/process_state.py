"""Temporary changes to process-wide settings that are safe when threads overlap."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from threading import Lock


class SharedContext:
    """Enters a context for the first concurrent user, and exits it after the last.

    If each thread saved and restored the setting itself, one could restore another's change and
    leave it in the caller's process.
    """

    def __init__(self, make_context: Callable[[], AbstractContextManager]) -> None:
        self._make_context = make_context
        self._stack = ExitStack()
        self._user_count = 0
        self._lock = Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._user_count == 0:
                self._stack.enter_context(self._make_context())
            self._user_count += 1

    def __exit__(self, *_exception: object) -> None:
        with self._lock:
            self._user_count -= 1
            if self._user_count == 0:
                self._stack.close()


IGNORED_WARNINGS = SharedContext(lambda: warnings.catch_warnings(action="ignore"))
