"""The Jinja environment, in which the publisher's templates override the bundled ones."""

import os
import re
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import (
    BytecodeCache,
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateError,
)

from forecast.errors import InputError
from forecast.log import logger
from forecast.resources import get_cache_directory, get_resource_directory
from forecast.website.assets import is_static_file
from forecast.website.filters import FILTERS

_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _OverrideUndefined(StrictUndefined):
    """Supplies a title for the cause `private_polls`, which the table in 0.1.0's front/movement.html lacks."""

    def __new__(cls, *_: Any, obj: Any = None, name: str | None = None, **__: Any) -> Any:
        return "Private polls" if name == "private_polls" and isinstance(obj, dict) else super().__new__(cls)


class Renderer:
    """Renders templates by name. An override reaches the one it replaces as `default/NAME`."""

    def __init__(self, overrides: Path | None, shared_context: Mapping[str, Any]) -> None:
        if overrides and not overrides.is_dir():
            raise InputError(
                f"site.templates: there is no directory {overrides}. Create it, or remove the setting."
            )
        bundled = FileSystemLoader(get_resource_directory("templates"))
        self._overrides = overrides
        self._override_loader = FileSystemLoader([overrides] if overrides else [], encoding="utf-8-sig")
        self._environment = Environment(
            loader=ChoiceLoader([self._override_loader, bundled, PrefixLoader({"default": bundled})]),
            extensions=["jinja2.ext.do"],
            autoescape=True,
            undefined=_OverrideUndefined if overrides else StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            bytecode_cache=_create_bytecode_cache(),
        )
        self._environment.filters |= FILTERS
        self._environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
        self._environment.globals |= shared_context

    def render_template(self, name: str, /, **context: Any) -> str:
        try:
            text = self._environment.get_template(name).render(context)
        except Exception as error:  # A publisher's template can raise anything.
            if not self._overrides:
                raise
            raise InputError(_describe_template_error(error, name, self._overrides)) from error
        return _INVALID_XML_CHARACTERS.sub(" ", text) if name.endswith(".xml") else text

    def warn_of_unused_templates(self) -> None:
        """Log each of the publisher's files that is neither rendered nor copied: its name is probably mistyped."""
        rendered = {template.name for template in (self._environment.cache or {}).values()}
        for name in self._override_loader.list_templates():
            if name not in rendered and not is_static_file(name) and "/." not in f"/{name}":
                logger.warning(
                    "site.templates: no page uses %s. Give it the name of a bundled template or, to publish "
                    "it as it is, move it into static/.",
                    name,
                )


def _create_bytecode_cache() -> BytecodeCache | None:
    """Return a cache of compiled templates, or None if the cache directory is not writable."""
    directory = get_cache_directory() / "templates"
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return FileSystemBytecodeCache(str(directory)) if os.access(directory, os.W_OK) else None


def _describe_template_error(error: Exception, page: str, overrides: Path) -> str:
    frames = ((Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__))
    locations = [
        f"{path}, line {line_number}"
        for path, line_number in frames
        if path.suffix != ".py" and path.resolve().is_relative_to(overrides.resolve())
    ]
    location = locations[-1] if locations else f"a template in {overrides}"
    if isinstance(error, RecursionError):
        cause = "it extends or includes itself (the bundled template is default/NAME)"
    elif isinstance(error, UnicodeError):
        cause = "it is not saved as UTF-8"
    else:
        cause = f"{type(error).__name__}: {error.message if isinstance(error, TemplateError) else error}"
    return f"Cannot render {page} with {location}: {cause.rstrip('.')}. Fix it, or remove it to use the bundled one."
