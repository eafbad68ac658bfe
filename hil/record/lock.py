"""One command at a time in a folder that can be resumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hil.base.errors import LogError, UsageError

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system holds the lock, so it ends with the process. The empty file means nothing."""
    from filelock import FileLock, Timeout  # slow to load

    path = folder / LOCK
    if path.is_symlink():
        raise UsageError(f"{path} is a link, and nothing is written through one. Delete it.")
    lock = FileLock(path, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(
            f"{folder} is in use by another hil command. "
            "Wait for that to end, or name another folder with --out."
        ) from None
    except OSError as error:
        raise LogError(path, error) from error
    try:
        yield
    finally:
        lock.release()
