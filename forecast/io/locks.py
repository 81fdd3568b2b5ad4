"""Exclusive access to a directory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock, Timeout

from forecast.errors import ForecastError, InputError
from forecast.log import logger

LOCK_TIMEOUT = 30 * 60
"""Seconds to wait for another process to release a lock."""


@contextmanager
def acquire_lock(path: Path) -> Iterator[None]:
    """Hold a reentrant lock on the file `path`. Directories created for it are removed if they stay empty."""
    directory = path.parent.resolve()
    path = directory / path.name
    if any(parent.is_file() for parent in path.parents):
        raise InputError(f"Cannot use {directory} as a directory: a file is in the way. Give another path.")
    created_directories = [parent for parent in path.parents if not parent.exists()]
    lock = FileLock(path, is_singleton=True)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("Waiting for another run to finish with %s", directory)
            lock.acquire(timeout=LOCK_TIMEOUT)
    except Timeout:
        raise ForecastError(
            f"Another run has held {directory} for {LOCK_TIMEOUT // 60} minutes. Stop it, or let it finish."
        ) from None
    except PermissionError:
        raise InputError(f"You may not write to {directory}. Give another directory.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if created_directories and list(directory.iterdir()) == [path]:
                path.unlink()
                for created_directory in created_directories:
                    created_directory.rmdir()
        lock.release()
