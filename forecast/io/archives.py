"""Third-party data files, pinned by URL and SHA-256 in `data/archives.csv`."""

import csv
import difflib
import hashlib
import logging
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

lazy import pooch  # type: ignore[import-untyped]

from forecast.errors import InputError, SourceError
from forecast.log import logger
from forecast.resources import get_cache_directory, get_resource_directory
lazy from forecast.io.http import fetch_url


@dataclass(frozen=True)
class Archive:
    """One pinned file. Its `name` is its path under a mirror or the cache."""

    name: str
    credit: str
    licence: str
    url: str
    sha256: str


@cache
def load_archive_catalog() -> dict[str, Archive]:
    """Load every pinned archive, by name."""
    with (get_resource_directory("data") / "archives.csv").open(encoding="utf-8") as file:
        return {row["name"]: Archive(**row) for row in csv.DictReader(file)}


def get_archive(name: str) -> Archive:
    """Return the catalog entry of `name`, or raise InputError with the closest name."""
    if name not in load_archive_catalog():
        nearest = difflib.get_close_matches(name, load_archive_catalog(), n=1, cutoff=0)
        raise InputError(f"There is no archive named '{name}'; did you mean '{nearest[0]}'?")
    return load_archive_catalog()[name]


def fetch_archive(name: str, offline: bool = False) -> Path:
    """Return the path of a verified copy: in `FORECAST_MIRROR`, else in the cache, downloading it if needed."""
    return retrieve_archive(get_archive(name), offline)


def retrieve_archive(archive: Archive, offline: bool) -> Path:
    """Like `fetch_archive`, for an archive that need not be in the catalog."""
    mirror = os.environ.get("FORECAST_MIRROR")
    if mirror and (mirror_path := Path(mirror).expanduser() / archive.name).is_file():
        if not _has_pinned_hash(mirror_path, archive):
            raise SourceError(f"{mirror_path} does not have its pinned hash. Replace it with {archive.url}.")
        return mirror_path
    cache_path = get_cache_directory() / "archives" / archive.name
    if cache_path.is_file() and _has_pinned_hash(cache_path, archive):
        return cache_path
    if offline:
        raise SourceError(
            f"The archive {archive.name} is neither cached nor mirrored. Run once without --offline, "
            "or set FORECAST_MIRROR to a directory that holds it."
        )
    _download_archive(archive, cache_path)
    return cache_path


def _has_pinned_hash(path: Path, archive: Archive) -> bool:
    """Check a local copy without importing pooch, which takes longer than the check."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == archive.sha256


def _download_archive(archive: Archive, path: Path) -> None:
    def download_file(url: str, temporary_path: str, _: object) -> None:
        Path(temporary_path).write_bytes(fetch_url(url).body)

    logger.info("Downloading %s", archive.name)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(archive.url, archive.sha256, path.name, path.parent, downloader=download_file)
    except ValueError:
        raise SourceError(
            f"The download of {archive.name} from {archive.url} does not have its pinned hash. Try again, "
            "or set FORECAST_MIRROR to a directory that holds the file."
        ) from None
    except OSError as error:
        raise SourceError(
            f"Cannot write to the cache at {path.parent}: {error.strerror or 'permission denied'}. "
            "Free some space, or set FORECAST_CACHE to another directory."
        ) from error
