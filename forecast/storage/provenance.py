"""Identifies the repository and commit from which the running code was installed."""

import json
import subprocess
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

DISTRIBUTION = "two-seventy"


@dataclass(frozen=True)
class InstallOrigin:
    """The origin of the installed package. An unknown field is empty."""

    url: str = ""
    """The repository or archive, without credentials."""
    commit: str = ""
    sha256: str = ""
    """The hash of an archive."""
    checkout: Path | None = None
    """The local repository that the package was installed from."""


def get_install_origin() -> InstallOrigin:
    """Return the origin that the installer wrote to `direct_url.json`."""
    return parse_install_origin(json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}"))


def parse_install_origin(direct_url: dict) -> InstallOrigin:
    """Parse the content of `direct_url.json`. A local repository is replaced by its remote, if it has one."""
    url = direct_url.get("url", "")
    commit = direct_url.get("vcs_info", {}).get("commit_id", "")
    if url.startswith("file:") and ((checkout := Path.from_uri(url)) / ".git").exists():
        remote = query_git(checkout, "remote", "get-url", "origin")
        # A non-editable install does not follow the checkout's later commits.
        if not commit and (direct_url.get("dir_info", {}).get("editable") or _matches_checkout(checkout)):
            commit = query_git(checkout, "rev-parse", "HEAD")
        return InstallOrigin(_convert_to_https(remote) or url, commit, checkout=checkout)
    sha256 = direct_url.get("archive_info", {}).get("hashes", {}).get("sha256", "")
    return InstallOrigin(_convert_to_https(url) or url, commit, sha256)


def _matches_checkout(checkout: Path) -> bool:
    """Return whether every running module has the same content in `checkout`."""
    package = Path(__file__).parents[1]
    sources = {path: checkout / path.relative_to(package.parent) for path in package.rglob("*.py")}
    return all(
        source.is_file() and source.read_bytes() == path.read_bytes() for path, source in sources.items()
    )


def _convert_to_https(url: str) -> str:
    """Return a git URL as HTTP(S) without credentials, or "" if it is a local path."""
    if "://" not in url and "@" in url.partition(":")[0]:
        url = "ssh://" + url.replace(":", "/", 1)
    parts = urlsplit(url)
    if not parts.hostname:
        return ""
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return f"https://{parts.hostname}/{parts.path.lstrip('/')}"


def query_git(directory: Path, *arguments: str | Path) -> str:
    """Return the output of a git command, or "" if it fails or git is not installed."""
    try:
        process = subprocess.run(["git", "-C", directory, *arguments], capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return "" if process.returncode else process.stdout.strip()
