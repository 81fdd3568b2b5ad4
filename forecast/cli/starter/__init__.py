"""The files of a publisher's repository: settings, sample inputs, the workflow and pinned requirements."""

import json
import re
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from forecast.errors import InputError
from forecast.storage.provenance import DISTRIBUTION, InstallOrigin, query_git

WORKFLOW_PATH, SETTINGS_PATH = ".github/workflows/nightly.yml", "nightly/forecast.toml"
SAMPLE_NAMES = ("our-polls.csv", "corrections.csv")
REQUIRED_SETTINGS = ("cycle", "history")
WORKFLOW_REPLACEMENTS = frozendict(
    {
        "nightly/": "",
        "pip install .": "pip install -r requirements.txt",
        "pyproject.toml": "requirements.txt",
        "'stan/**', 'forecast/inference/stan/toolchain.py'": "'requirements.txt'",
    }
)
"""Converts this repository's workflow to that of a repository that installs Two Seventy."""
PLACEHOLDER_LOCATION = "git+https://example.invalid/two-seventy@COMMIT"
_REMEDY = (
    "Push Two Seventy to a repository that GitHub can read, and make the first requirement in "
    f"requirements.txt `{DISTRIBUTION} @ git+https://HOST/OWNER/REPOSITORY@COMMIT`. Until then the workflow "
    "cannot install it."
)


def build_starter_files(location: str) -> dict[str, str]:
    """Return each file's text by path, for Two Seventy installed from `location`."""
    workflow = _read_repository_file(WORKFLOW_PATH)
    for old, new in WORKFLOW_REPLACEMENTS.items():
        workflow = workflow.replace(old, new)
    return {
        "forecast.toml": _read_repository_file(SETTINGS_PATH),
        **{name: Path(__file__).with_name(name).read_text() for name in SAMPLE_NAMES},
        "requirements.txt": _build_requirements(location),
        WORKFLOW_PATH: workflow,
        ".gitignore": "/_site/\n.two-seventy.*\n",
    }


def pin_install_location(origin: InstallOrigin) -> tuple[str, str]:
    """Return the pip URL of the running code, and a warning (or "") if GitHub may be unable to install it."""
    if origin.commit:
        location = f"git+{origin.url}@{origin.commit}"
    elif origin.sha256:
        location = f"{origin.url}#sha256={origin.sha256}"
    else:
        return (
            PLACEHOLDER_LOCATION,
            f"Nothing records the commit that this copy was installed from. {_REMEDY}",
        )
    if origin.url.startswith("file:"):
        return location, f"This copy came from a path on this machine, which GitHub cannot reach. {_REMEDY}"
    if origin.checkout and not query_git(origin.checkout, "branch", "--remotes", "--contains", origin.commit):
        return location, f"The pinned commit is not on {origin.url} yet. Push it before the first night."
    if origin.checkout and query_git(origin.checkout, "status", "--porcelain", "--untracked-files=no"):
        return location, f"{origin.checkout} has uncommitted changes, which the pinned commit lacks."
    return location, ""


def parse_source_option(source: str) -> str:
    """Return the pip URL for the value of `--source`."""
    if not re.fullmatch(r"https://[^\s@]+@[0-9a-f]{40}", url := source.strip().removeprefix("git+")):
        raise InputError(
            "--source takes https://HOST/OWNER/REPOSITORY@COMMIT, with all 40 digits of the commit."
        )
    return f"git+{url}"


def write_starter_files(directory: Path, texts: dict[str, str]) -> list[str]:
    """Write the files that do not exist, and return their names."""
    if directory.is_file():
        raise InputError(f"{directory} is a file. Give a directory.")
    written = []
    for name, text in texts.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(text.encode())
            written.append(name)
        except FileExistsError:
            continue
        except OSError:
            path.unlink(missing_ok=True)
            raise
    return written


def list_required_edits(directory: Path, texts: dict[str, str]) -> list[str]:
    """Return a sentence for each file in `directory` that lacks something which the workflow needs of `texts`."""
    own = {name: (directory / name).read_text("utf-8-sig", "replace") for name in texts}
    required_lines = {
        "requirements.txt": [
            line for line in texts["requirements.txt"].splitlines() if line.startswith(DISTRIBUTION)
        ],
        ".gitignore": texts[".gitignore"].splitlines(),
    }
    missing_lines = {
        name: [line for line in lines if line not in map(str.strip, own[name].splitlines())]
        for name, lines in required_lines.items()
    }
    missing_lines["forecast.toml"] = _list_missing_settings(own["forecast.toml"], texts["forecast.toml"])
    edits = [f"{name} needs the line: {line}" for name, lines in missing_lines.items() for line in lines]
    if own[WORKFLOW_PATH] != texts[WORKFLOW_PATH]:
        edits.append(
            f"{WORKFLOW_PATH} differs from this version's. To replace it, delete it and run this again."
        )
    return edits


def _list_missing_settings(own_text: str, starter_text: str) -> list[str]:
    """Return the starter's line for each of `REQUIRED_SETTINGS` that `own_text` does not set."""
    starter, own = tomllib.loads(starter_text), {}
    with suppress(tomllib.TOMLDecodeError):
        own = tomllib.loads(own_text)
    return [f"{key} = {json.dumps(starter[key])}" for key in REQUIRED_SETTINGS if key not in own]


def _build_requirements(location: str) -> str:
    dependencies = [
        re.split(r"[^\w.-]", line)[0] for line in metadata.requires(DISTRIBUTION) or () if ";" not in line
    ]
    return "".join(
        [
            "# Two Seventy is not on PyPI. To upgrade, change the commit and delete the lines after it.\n",
            f"{DISTRIBUTION} @ {location}\n",
            *(f"{name}=={metadata.version(name)}\n" for name in dependencies),
        ]
    )


def _read_repository_file(path: str) -> str:
    """Return a file of this repository. A wheel has a copy in forecast/nightly/."""
    package = Path(__file__).parents[2]
    bundled = package / "nightly" / Path(path).name
    return (bundled if bundled.exists() else package.parent / path).read_text()
