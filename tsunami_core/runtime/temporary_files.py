"""Temporary directories that can be deleted safely after their process is killed.

A process holds a file lock in each directory that it owns. The operating system releases the lock
however the process ends, so a directory whose lock can be acquired has no owner.
"""

import atexit
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from threading import Lock

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_PREFIX = ".tsunami-damage-"
_LOCK_NAME = "owner.lock"
_CONTENT_NAME = "files"

_process_directory: Path | None = None
_process_directory_lock = Lock()


@contextmanager
def open_temporary_directory(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty private directory below `parent`, by default the system's temporary one."""
    root = Path(mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with ExitStack() as stack:
            # On a file system without locks, the sweep cannot lock the directory either.
            with suppress(OSError):
                stack.enter_context(_lock_directory(root))
            # Created after the lock is held: the sweep skips a directory that lacks it.
            (root / _CONTENT_NAME).mkdir()
            yield root / _CONTENT_NAME
    finally:
        shutil.rmtree(root, ignore_errors=True)


def create_temporary_directory() -> Path:
    """Create a private directory that is deleted at exit, unless the caller deletes it earlier.

    All of them share one lock, so that they need no file descriptor each.
    """
    global _process_directory
    with _process_directory_lock:
        # The system's cleanup can delete the directory of a long-running server.
        if _process_directory is None or not _process_directory.is_dir():
            stack = ExitStack()
            _process_directory = stack.enter_context(open_temporary_directory())
            atexit.register(stack.close)
        return Path(mkdtemp(dir=_process_directory))


def sweep_temporary_files(parent: Path | None = None) -> None:
    """Delete the directories that dead processes left in `parent`, by default the system's."""
    for root in Path(parent or gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # the owner is running, or is another user
            if not root.is_symlink() and (root / _CONTENT_NAME).is_dir():
                with _lock_directory(root):
                    shutil.rmtree(root / _CONTENT_NAME)
                shutil.rmtree(root)  # Windows cannot delete the lock file while it is open


@contextmanager
def _lock_directory(root: Path) -> Iterator[None]:
    """Raise an `OSError` if the lock is held, including by this process."""
    with (root / _LOCK_NAME).open("ab") as file:
        if sys.platform == "win32":
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
