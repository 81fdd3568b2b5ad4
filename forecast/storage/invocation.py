"""How a run was started, which decides whether it is a trial."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forecast.config.settings import DEFAULT_SETTINGS_PATH, MODEL_SETTING_NAMES
lazy from forecast.storage.provenance import query_git


@dataclass(frozen=True)
class Invocation:
    config: Path | None = None
    flags: Mapping[str, Any] = frozendict()
    """The command's flags or the API's keywords, by setting. None is a flag that was not given."""
    record: bool = False
    """Whether `--record` was given."""

    def has_overrides(self) -> bool:
        """Return whether flags set the model or the polls, or the settings file has uncommitted changes."""
        if any(self.flags.get(name) is not None for name in (*MODEL_SETTING_NAMES, "polls")):
            return True
        path = self.config or DEFAULT_SETTINGS_PATH
        return bool(query_git(path.parent, "diff", "--name-only", "HEAD", "--", path.name))


def is_github_workflow() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"
