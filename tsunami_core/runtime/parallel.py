"""Thread-pool helpers for functions that release the GIL.

Numba's parallel layer can abort the process when two dashboard sessions enter it at once,
so kernels are compiled with `nogil` and run on Python threads.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import pairwise
from threading import Event, Lock

import numpy as np

# Imported eagerly: Numba and SciPy can deadlock if they import it from two threads at once.
import scipy.linalg  # noqa: F401

from tsunami_core.runtime.progress import ProgressCallback

CPU_COUNT = os.cpu_count() or 1


def run_parallel[T](
    tasks: Iterable[Callable[[], T]], thread_count: int = CPU_COUNT, has_ended: Event | None = None
) -> list[T]:
    """Return the results in the order of `tasks`, or raise the first exception in that order.

    `has_ended` is set before the wait for any tasks that are still running.
    """
    with ThreadPoolExecutor(thread_count) as pool:
        # Each task gets a copy of the caller's context, which holds `current_language`.
        futures = [pool.submit(copy_context().run, task) for task in tasks]
        try:
            return [future.result() for future in futures]
        finally:
            if has_ended:
                has_ended.set()
            pool.shutdown(cancel_futures=True)


def run_with_progress[T](
    tasks: Sequence[Callable[[ProgressCallback], T]],
    progress: ProgressCallback,
    thread_count: int,
    weights: Sequence[float] | None = None,
) -> list[T]:
    """`run_parallel` for tasks that report progress. `progress` gets their weighted mean.

    It is called by one thread at a time. Once the call ends with an exception, such as
    `KeyboardInterrupt`, the running tasks stop at their next report.
    """
    shares = np.ones(len(tasks)) if weights is None else np.array(weights, dtype=float)
    fractions = np.zeros(len(tasks))
    lock, has_ended = Lock(), Event()

    def report_progress(index: int, fraction: float) -> None:
        if has_ended.is_set():
            raise CancelledError
        with lock:
            fractions[index] = fraction
            progress(float((shares * fractions).sum() / shares.sum()))

    calls = [partial(task, partial(report_progress, index)) for index, task in enumerate(tasks)]
    if thread_count == 1:
        return [call() for call in calls]
    return run_parallel(calls, thread_count, has_ended)


def map_chunks[T](
    process_chunk: Callable[[slice], T], size: int, min_chunk_size: int = 2000
) -> list[T]:
    """Call `process_chunk` in parallel on consecutive slices that cover `range(size)`.

    An input shorter than twice `min_chunk_size` is one slice, processed on the calling thread.
    """
    chunk_count = min(4 * CPU_COUNT, size // min_chunk_size)
    if chunk_count < 2:
        return [process_chunk(slice(0, size))]
    edges = np.linspace(0, size, chunk_count + 1).astype(int).tolist()
    return run_parallel(partial(process_chunk, slice(*pair)) for pair in pairwise(edges))


def apply_rowwise(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Compute `function(values)` in parallel chunks. Rows must be independent of each other."""
    return np.concatenate(
        map_chunks(lambda chunk: function(values[chunk]), len(values), min_chunk_size=5000)
    )
