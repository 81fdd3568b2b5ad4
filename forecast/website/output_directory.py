"""Replaces the generated files of an output directory, and leaves every other file in it unchanged.

A hidden manifest holds the hash of each generated file. A file is *managed* only while it matches that hash.
New files are built in a staging directory, which is then exchanged with the output directory in one system
call. Where that is impossible (the working or home directory, or one with unmanaged subdirectories), they are
renamed into it one by one.
"""

import ctypes
import hashlib
import json
import os
import posixpath
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from forecast.errors import InputError
from forecast.io.locks import acquire_lock

type Manifest = dict[str, list[str]]
"""The hashes under which each relative path is managed: one, or two while the file is being replaced."""

OUTPUT_LOCK_NAME, STAGING_NAME = ".two-seventy.lock", ".two-seventy.new"
MAX_CONFLICTS_NAMED = 3
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def lock_output_directory(out: Path) -> AbstractContextManager[None]:
    return acquire_lock(out / OUTPUT_LOCK_NAME)


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, by relative path, into `directory`."""
    for name in {".", *_list_parents(files)}:
        (directory / name).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_bytes(content)


def read_managed_files(out: Path, kind: str = "site") -> dict[str, bytes]:
    """Return the generated files of `kind` by relative path, or none if any was edited or deleted."""
    out = out.resolve()
    manifest = _read_manifest(out / _get_manifest_name(kind))
    files = {name: (out / name).read_bytes() for name in manifest if _is_regular_file(out, name)}
    is_intact = all(name in files and [_hash_bytes(files[name])] == manifest[name] for name in manifest)
    return files if is_intact else {}


def replace_output(
    out: Path, files: Mapping[str, bytes], kind: str = "site", before_swap: Callable[[], None] = lambda: None
) -> None:
    """Replace the generated files of `kind` in `out` with `files`, by relative path.

    `before_swap` is called after all checks and before the swap, which it can prevent by raising.
    """
    out, manifest_name = out.resolve(), _get_manifest_name(kind)
    staging, sibling = out / STAGING_NAME, out.parent / f".{out.name}{STAGING_NAME}"
    with lock_output_directory(out):
        _remove_directories(staging, sibling)
        try:
            write_files(staging, files)
            new = {name: [_hash_bytes(files[name])] for name in sorted(files)}
            managed = _find_unmodified_files(out, _read_manifest(out / manifest_name))
            _validate_no_conflicts(out, managed, new)
            (staging / manifest_name).write_text(json.dumps(new, indent=0))
            before_swap()
            if not _swap_directory(out, sibling, {*managed, *new, manifest_name}):
                _rename_files(out, manifest_name, managed, new)
        finally:
            _remove_directories(staging, sibling)


def update_output(out: Path, files: Mapping[str, bytes], kind: str = "site") -> None:
    """Add `files` to those of `kind` in `out`, or replace them. Only files whose content differs are written."""
    out, manifest_name = out.resolve(), _get_manifest_name(kind)
    staging = out / STAGING_NAME
    with lock_output_directory(out):
        manifest = _read_manifest(out / manifest_name)
        digests = {name: [_hash_bytes(content)] for name, content in files.items()}
        changed = {name: digest for name, digest in digests.items() if digest != manifest.get(name)}
        managed = _find_unmodified_files(out, {name: manifest[name] for name in changed if name in manifest})
        _validate_no_conflicts(out, managed, changed)
        _remove_directories(staging)
        try:
            write_files(staging, {name: files[name] for name in changed})
            (staging / manifest_name).write_text(json.dumps(manifest | changed, indent=0))
            _rename_files(out, manifest_name, manifest | managed, manifest | changed)
        finally:
            _remove_directories(staging)


def _get_manifest_name(kind: str) -> str:
    return f".two-seventy.{kind}.json"


def _read_manifest(path: Path) -> Manifest:
    """Return the manifest at `path`, or an empty one if it is missing or invalid."""
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}


def _find_unmodified_files(out: Path, manifest: Manifest) -> Manifest:
    digests = {name: _hash_file(out / name) for name in manifest if _is_regular_file(out, name)}
    return {name: [digest] for name, digest in digests.items() if digest in manifest[name]}


def _is_regular_file(out: Path, name: str) -> bool:
    """Return whether `name` is a file inside `out` whose path has no symbolic link."""
    path = out / name
    return path.is_relative_to(out) and path.resolve() == path and path.is_file()


def _validate_no_conflicts(out: Path, managed: Manifest, new: Manifest) -> None:
    """Raise `InputError` if writing `new` would overwrite an unmanaged file."""

    def is_conflict(name: str) -> bool:
        if name in managed or not os.path.lexists(out / name):
            return False
        if name in new:
            return not (_is_regular_file(out, name) and _hash_file(out / name) in new[name])
        return (out / name).is_symlink() or not (out / name).is_dir()

    if conflicts := [name for name in sorted({*new, *_list_parents(new)}) if is_conflict(name)]:
        unnamed_count = len(conflicts) - MAX_CONFLICTS_NAMED
        names = ", ".join(conflicts[:MAX_CONFLICTS_NAMED])
        if unnamed_count > 0:
            names += f" and {unnamed_count} more"
        raise InputError(
            f"Will not overwrite {names} in {out}: not written by Two Seventy, or edited since. "
            "Move the files to keep and delete the rest, or give another directory with --out."
        )


def _swap_directory(out: Path, sibling: Path, managed_names: set[str]) -> bool:
    """Hard-link the unmanaged files into staging and exchange it with `out`. Return False if impossible."""
    is_immovable = Path.cwd().is_relative_to(out) or out == Path("~").expanduser().resolve()
    if is_immovable or sys.platform not in ("linux", "darwin"):
        return False
    staging, unmanaged = out / STAGING_NAME, _list_unmanaged_files(out, managed_names)
    if any((out / name).is_dir() for name in unmanaged):
        return False
    try:
        for name in unmanaged:
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            os.link(out / name, staging / name, follow_symlinks=False)
        shutil.copystat(out, staging)
        if (status := out.stat()).st_uid != staging.stat().st_uid or status.st_gid != staging.stat().st_gid:
            os.chown(staging, status.st_uid, status.st_gid)
        staging.rename(sibling)
    except OSError:
        return False
    if not _exchange_paths(sibling, out):
        sibling.rename(staging)
        return False
    # An editor may have replaced an unmanaged file since it was linked.
    for name in _list_unmanaged_files(sibling, managed_names):
        (sibling / name).replace(out / name)
    return True


def _list_unmanaged_files(root: Path, managed_names: set[str]) -> set[str]:
    """Return the other entries of the directories that hold managed files."""
    parents = {name for name in _list_parents(managed_names) if (root / name).is_dir(follow_symlinks=False)}
    entries = {
        posixpath.join(parent, entry.name) for parent in {"", *parents} for entry in os.scandir(root / parent)
    }
    return entries - managed_names - parents - {STAGING_NAME}


def _exchange_paths(first: Path, second: Path) -> bool:
    """Exchange two directories atomically, with a system call that the standard library does not wrap."""
    first_bytes, second_bytes = os.fsencode(first), os.fsencode(second)
    libc = ctypes.CDLL(None)
    try:
        if sys.platform == "darwin":
            return libc.renamex_np(first_bytes, second_bytes, _RENAME_EXCHANGE) == 0
        return libc.renameat2(_AT_FDCWD, first_bytes, _AT_FDCWD, second_bytes, _RENAME_EXCHANGE) == 0
    except AttributeError:  # The C library lacks the function.
        return False


def _rename_files(out: Path, manifest_name: str, managed: Manifest, new: Manifest) -> None:
    """Rename each staged file into `out`, pages last. Until that ends, the manifest has both files' hashes."""
    staging = out / STAGING_NAME
    combined = {name: managed.get(name, []) + new.get(name, []) for name in managed | new}
    (staging / STAGING_NAME).write_text(json.dumps(combined))
    (staging / STAGING_NAME).replace(out / manifest_name)
    for name in _list_parents(new):
        (out / name).mkdir(parents=True, exist_ok=True)

    def rename_remaining() -> None:
        for name in sorted(new, key=lambda name: (name.endswith(".html"), name == "index.html")):
            with suppress(FileNotFoundError):
                (staging / name).replace(out / name)
        for name in managed.keys() - new.keys():
            (out / name).unlink(missing_ok=True)

    try:
        rename_remaining()
    except KeyboardInterrupt:
        rename_remaining()
        raise
    (staging / manifest_name).replace(out / manifest_name)
    for name in sorted(_list_parents(managed) - _list_parents(new), reverse=True):
        with suppress(OSError):
            (out / name).rmdir()


def _list_parents(names: Iterable[str]) -> set[str]:
    directories = {name.rpartition("/")[0] for name in names} - {""}
    return directories | _list_parents(directories) if directories else directories


def _hash_file(path: Path) -> str:
    return _hash_bytes(path.read_bytes())


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _remove_directories(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
