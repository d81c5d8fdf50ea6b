"""Progress callbacks, which receive the completed fraction and may raise to cancel the task."""

from collections.abc import Callable, Iterator, Sequence

ProgressCallback = Callable[[float], None]


def ignore_progress(_fraction: float) -> None:
    """Discard the update. This is the default callback."""


def scale_progress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return a subtask's callback, which maps [0, 1] to [`start`, `end`] of `progress`."""
    return lambda fraction: progress(start + fraction * (end - start))


def iterate_with_progress[T](
    items: Sequence[T], progress: ProgressCallback
) -> Iterator[tuple[T, ProgressCallback]]:
    """Yield each item with a callback that covers 1 / len(items) of `progress`."""
    for index, item in enumerate(items):
        progress(index / len(items))
        yield item, scale_progress(progress, index / len(items), (index + 1) / len(items))
    progress(1.0)
