"""Concurrent tasks that report progress."""

import time
from concurrent.futures import CancelledError
from threading import Event

import pytest

from tsunami_core.runtime.parallel import run_with_progress


@pytest.mark.parametrize("thread_count", [1, 2])
def test_progress_is_the_weighted_mean_and_results_keep_their_order(thread_count):
    fractions = []
    tasks = [lambda progress, index=index: progress(1.0) or index for index in range(2)]
    assert run_with_progress(tasks, fractions.append, thread_count, weights=[1, 3]) == [0, 1]
    assert fractions in ([0.25, 1.0], [0.75, 1.0])


def test_an_exception_stops_the_running_tasks():
    has_started, was_cancelled = Event(), Event()

    def raise_error(_progress):
        has_started.wait(30)
        raise ValueError("first")

    def report_repeatedly(progress):
        has_started.set()
        try:
            for _step in range(3000):
                progress(0.0)
                time.sleep(0.01)
        except CancelledError:
            was_cancelled.set()

    with pytest.raises(ValueError, match="first"):
        run_with_progress([raise_error, report_repeatedly], lambda _fraction: None, 2)
    assert was_cancelled.is_set()
