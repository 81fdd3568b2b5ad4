"""Temporary directories for compiling and sampling."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

SCRATCH_PREFIX = "two-seventy-stan-"
GRACE_PERIOD_SECONDS = 60
"""A younger directory may belong to a process that has not locked it yet."""


@contextmanager
def create_scratch_directory() -> Iterator[Path]:
    """Yield a temporary directory that is locked while in use. First delete those left by killed processes."""
    for directory in Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):  # includes filelock's Timeout
            if time.time() - directory.stat().st_mtime > GRACE_PERIOD_SECONDS:
                with FileLock(directory / "lock", blocking=False):
                    pass
                shutil.rmtree(directory)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX) as name, FileLock(Path(name) / "lock"):
        yield Path(name)
