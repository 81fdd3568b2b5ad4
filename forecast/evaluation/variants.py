"""Named variants of the settings, resolved for each cycle of a backtest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from forecast.config.settings import Settings, load_settings
from forecast.errors import InputError
from forecast.polls.arguments import split_poll_argument

CYCLE_SETTING_NAMES = frozenset({"nominees", "electoral_votes", "races", "polls"})
"""Settings that describe one election. In a file that sets `cycle`, they apply to that cycle only."""
SCHEDULE_SETTING_NAMES = frozenset({"cycle", "as_of", "offices"})
"""Settings that the backtest sets for each forecast."""
EMPTY_SETTINGS_PATH = Path(os.devnull)
"""Without a path, `load_settings` would read the working directory's `forecast.toml`."""


@dataclass(frozen=True)
class Variant:
    """A settings file, the options that override it, and polls given as DataFrames."""

    file_settings: Settings
    options: frozendict[str, Any] = frozendict()
    frames: Sequence[pd.DataFrame] = ()

    @classmethod
    def from_config(cls, config: Path | None) -> Variant:
        return cls(load_settings(config or EMPTY_SETTINGS_PATH))

    def with_options(self, options: Mapping[str, Any]) -> Variant:
        """Return this variant with `options` applied as `forecast.run` applies its keywords."""
        options = {name: value for name, value in options.items() if value is not None}
        if reserved := sorted(options.keys() & SCHEDULE_SETTING_NAMES):
            raise InputError(
                f"A backtest sets '{reserved[0]}' for each forecast. Give it cycles, days_out or offices instead."
            )
        frames = self.frames
        if "polls" in options:
            section, frames = split_poll_argument(options.pop("polls"))
            options["polls"] = {"sources": None, "extra": ()} | (section or {})
        return replace(self, options=frozendict(_merge_sections(self.options, options)), frames=frames)

    def build_settings(self, cycle: int, offices: Sequence[str]) -> Settings:
        stored = self.file_settings
        names = stored.model_fields_set - SCHEDULE_SETTING_NAMES
        if "cycle" in stored.model_fields_set and stored.cycle != cycle:
            names -= CYCLE_SETTING_NAMES
        values = _merge_sections({name: getattr(stored, name) for name in names}, self.options)
        return load_settings(EMPTY_SETTINGS_PATH, cycle=cycle, offices=offices, **values)


def _merge_sections(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` with `overrides` applied. An override that is a mapping is merged into its section."""
    return dict(values) | {
        name: dict(values.get(name, {})) | dict(value) if isinstance(value, Mapping) else value
        for name, value in overrides.items()
    }
