"""Atomic file replacement."""

import os
import secrets
from pathlib import Path


def write_atomically(
    path: Path, content: bytes, *, mode: int = 0o666, staging_directory: Path | None = None
) -> None:
    """Replace `path` with `content`, so that neither a reader nor a crash can observe a partial file.

    `mode` is reduced by the umask. The temporary file, `.*.partial`, is created in `staging_directory`,
    which must be on the same file system and defaults to the parent of `path`. Raise OSError on failure.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = (staging_directory or path.parent) / f".{secrets.token_hex(8)}.partial"
    try:
        temporary_path.touch(mode, exist_ok=False)
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
