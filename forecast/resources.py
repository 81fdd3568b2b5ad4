"""Locates the bundled files and the cache."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent


def get_resource_directory(name: Literal["data", "site", "stan", "templates"]) -> Path:
    """Return a bundled directory, which is inside the package in a wheel, beside it in a checkout."""
    installed = _PACKAGE / name
    return installed if installed.is_dir() else _PACKAGE.parent / name


def get_cache_directory() -> Path:
    """Return the directory for downloads and compiled models. `FORECAST_CACHE` overrides the default."""
    return Path(os.environ.get("FORECAST_CACHE") or user_cache_path("two-seventy")).resolve()
