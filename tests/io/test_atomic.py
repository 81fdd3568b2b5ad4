import os

import pytest

from forecast.io.atomic import write_atomically


def test_creates_the_directory_and_applies_the_mode(tmp_path):
    path = tmp_path / "new" / "file"
    write_atomically(path, b"content", mode=0o600)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"content", 0o600)


def test_a_failed_write_leaves_the_old_file_and_no_temporary_file(tmp_path, monkeypatch):
    def fail_to_sync(_):
        raise OSError("disk full")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", fail_to_sync)
    with pytest.raises(OSError, match="disk full"):
        write_atomically(tmp_path / "file", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}
