"""Files that are copied into the site: the bundled scripts, styles and fonts, and the publisher's static files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from forecast.errors import InputError
from forecast.resources import get_resource_directory

STATIC_DIRECTORY = "static"
MEDIA_SUFFIXES = frozenset(
    (".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".woff", ".woff2", ".ttf", ".otf")
)
DEFAULT_LOGOS = ("logo.svg", "logo.png")


def load_bundled_assets() -> dict[str, bytes]:
    """Return the files of site/ by their path under assets/."""
    directory = get_resource_directory("site")
    if not (directory / "vendor" / "d3.js").exists():
        raise InputError("The site's libraries are not built. Run `pip install -e .` in the checkout.")
    return {name: (directory / name).read_bytes() for name in _list_files(directory)}


def is_static_file(name: str) -> bool:
    """Return whether a path within the templates directory is published as it is.

    Only images, fonts and the contents of static/ are, so that a draft or a settings file cannot leak.
    """
    return name.startswith(f"{STATIC_DIRECTORY}/") or Path(name).suffix.lower() in MEDIA_SUFFIXES


def load_static_files(templates: Path | None) -> dict[str, bytes]:
    """Return the publisher's static files by their path in the site, which omits a leading `static/`."""
    if not templates:
        return {}
    names = filter(is_static_file, _list_files(templates))
    return {_get_site_path(name): (templates / name).read_bytes() for name in names}


def find_logo(logo: str | None, templates: Path | None) -> str | None:
    """Return the site path of the setting `logo` or, without it, of a file with a default name."""
    names = set(filter(is_static_file, _list_files(templates))) if templates else set()
    candidates = [Path(logo).as_posix()] if logo else DEFAULT_LOGOS
    paths = (path for name in candidates for path in (name, f"{STATIC_DIRECTORY}/{name}") if path in names)
    if path := next(paths, None):
        return _get_site_path(path)
    if logo:
        raise InputError(f"site.logo: there is no image '{logo}' in the directory that site.templates names.")
    return None


def compute_stamps(assets: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest()[:8] for name, content in assets.items()}


def _get_site_path(name: str) -> str:
    return name.removeprefix(f"{STATIC_DIRECTORY}/")


def _list_files(directory: Path) -> list[str]:
    """Return relative paths, sorted, without hidden files or the contents of hidden directories."""
    names = (path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())
    return sorted(name for name in names if "/." not in f"/{name}")
