"""The base class and path type of all settings sections."""

import difflib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator

MIN_KEY_SIMILARITY = 0.75
"""The difflib ratio from which an unknown key is treated as a misspelling of a known one."""


class Section(BaseModel):
    """A table of `forecast.toml`: frozen, with no unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {_build_key_hint(str(key), cls)}")
        return values


def _build_key_hint(key: str, section: type[Section]) -> str:
    """Name the subsections that have `key`, else a similar key, else all the valid keys."""
    fields = {name: field for name, field in section.model_fields.items() if not field.exclude}
    if parents := [name for name, field in fields.items() if key in _list_section_keys(field.annotation)]:
        return f"it belongs under {' or '.join(map(repr, parents))}"
    if similar := difflib.get_close_matches(key.lower(), fields, n=1, cutoff=MIN_KEY_SIMILARITY):
        return f"did you mean '{similar[0]}'?"
    return f"the keys here are {', '.join(fields)}"


def _list_section_keys(annotation: Any) -> Collection[str]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation.model_fields
    return [key for argument in get_args(annotation) for key in _list_section_keys(argument)]


def resolve_settings_path(path: Path, info: ValidationInfo) -> Path:
    """Resolve a relative path against the directory of the settings file, if there is one."""
    return Path((info.context or {}).get("directory", "")) / path.expanduser()


LocalPath = Annotated[Path, AfterValidator(resolve_settings_path)]
