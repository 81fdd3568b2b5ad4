"""Commits and pushes new records."""

import subprocess
from pathlib import Path

from forecast.errors import ForecastError, InputError
from forecast.io.locks import acquire_lock
from forecast.log import logger
from forecast.storage.history import HISTORY_LOCK_NAME
from forecast.storage.provenance import query_git

PUSH_ATTEMPTS = 5
_HISTORY_PATHSPECS = [
    f":(glob){'[0-9]' * 4}/{pattern}"
    for pattern in ("????-??-??.json", "revisions/*.json", "inputs/*.jsonl", "corrections/*.json")
]


def push_records(root: Path, message: str) -> None:
    """Commit the new history files under `root` and push, rebasing if the remote has new commits."""
    if not (root.is_dir() and query_git(root, "symbolic-ref", "HEAD")):
        raise InputError(f"{root} is not a directory in a git repository with a branch checked out.")
    with acquire_lock(root / HISTORY_LOCK_NAME):
        _commit_new_files(root, message)
        for remaining_attempts in reversed(range(PUSH_ATTEMPTS)):
            try:
                _run_git(root, "push", "--quiet")
                return
            except ForecastError:
                if not remaining_attempts or not _rebase_on_upstream(root):
                    raise


def _commit_new_files(root: Path, message: str) -> None:
    """Commit additions only, so that a local edit or deletion of a published file is never pushed."""

    def list_staged(change_types: str) -> list[str]:
        options = ("--cached", "--name-only", "--relative", "--no-renames", f"--diff-filter={change_types}")
        return _run_git(root, "diff", *options, "--", *_HISTORY_PATHSPECS).splitlines()

    modified = _run_git(root, "ls-files", "--modified", "--", *_HISTORY_PATHSPECS).splitlines()
    if changed := sorted({*modified, *list_staged("DM")}):
        logger.warning(
            "Not committing the edit or deletion of %s: a stored file never changes. `git restore` undoes it.",
            ", ".join(changed),
        )
    # Ignored files are included, so that a .gitignore cannot leave a record without its blobs.
    if untracked := _run_git(root, "ls-files", "--others", "--", *_HISTORY_PATHSPECS):
        _run_git(root, "add", "--force", "--pathspec-from-file=-", stdin=untracked)
    if added := list_staged("A"):
        _run_git(root, "commit", "--quiet", "-m", message, "--pathspec-from-file=-", stdin="\n".join(added))


def _rebase_on_upstream(root: Path) -> bool:
    """Rebase the local commits on the remote branch. Return False if the remote has no new commits."""
    _run_git(root, "fetch", "--quiet")
    if not query_git(root, "rev-list", "HEAD..@{upstream}"):
        return False
    logger.info("The remote has new commits; rebasing on them")
    try:
        _run_git(root, "rebase", "--quiet", "--autostash", "@{upstream}")
    except ForecastError:
        query_git(root, "rebase", "--abort")
        raise ForecastError(
            "The remote's new commits conflict with the local ones, most likely in a record of the same day. "
            "Nothing was pushed, and the remote's record is unchanged. Run again from a fresh clone."
        ) from None
    return True


def _run_git(root: Path, *arguments: str, stdin: str | None = None) -> str:
    process = subprocess.run(["git", "-C", root, *arguments], input=stdin, capture_output=True, text=True)
    if process.returncode:
        raise ForecastError(
            f"git {arguments[0]} failed. The records are still in {root}.\n{process.stderr.strip()}"
        )
    return process.stdout.strip()
