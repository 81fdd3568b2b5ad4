"""URLs and headers that may hold secrets, and the removal of those secrets from responses."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, quote, quote_plus, unquote

from forecast.config.polls import redact_url
from forecast.errors import InputError

MIN_SECRET_LENGTH = 8
"""A shorter value could as well be data, such as a year."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_USERINFO = re.compile(r"^\w+://[^/]*@")
_URL = re.compile(r"(?:\w+://)?(?:(?:[^/:@]*:)?([^/]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
_FILTER_NAME = re.compile(
    r"accept.*|user-agent|content-type|keyword|author(_name)?|design|pollster|sponsor|candidate|subject|state"
    r"|race|office|stage|population|(poll_?)?type|file(name)?|sheet|format|output|fields|sort|order(_?by)?",
    re.IGNORECASE,
)
_FILTER_VALUE = re.compile(
    r"\d{4}-\d\d-\d\d|((president|presidential|senate|governor|general|national|20\d\d)[-_ ]?)+",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,14}|(?:19|20)\d\d|v?\d)(?:[-_. ]|$))+")


@dataclass(frozen=True)
class Endpoint:
    """A URL and headers as the settings give them, with each `${NAME}` unexpanded."""

    template: str = field(repr=False)
    header_templates: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def url(self) -> str:
        """The URL to request. Variables in the userinfo or the query are percent-encoded."""
        path, separator, query = self.template.partition("?")
        userinfo = match[0] if (match := _USERINFO.match(path)) else ""
        return (
            self._expand_variables(userinfo, encode=True)
            + self._expand_variables(path.removeprefix(userinfo))
            + separator
            + self._expand_variables(query, encode=True)
        )

    @property
    def headers(self) -> dict[str, str]:
        return {name: self._expand_variables(value) for name, value in self.header_templates.items()}

    @property
    def cache_key(self) -> str:
        """A file name for the cache. It does not depend on variables in the query or the userinfo."""
        path, _, query = self.template.partition("?")
        path = _VARIABLE.sub(lambda match: os.environ.get(match[1], ""), _USERINFO.sub("", path))
        return hashlib.sha256(f"{path}?{query}".encode(errors="replace")).hexdigest()[:32]

    def redact_secrets(self, content: bytes) -> bytes:
        """Replace each part of the request that `content` echoes by REDACTED."""
        for prefix, secret in self._secrets:
            forms = {secret, quote(secret), quote(secret, safe=""), quote_plus(secret)}
            for form in forms | {secret.replace("/", r"\/")}:
                content = content.replace(
                    f"{prefix}{form}".encode(errors="replace"), f"{prefix}REDACTED".encode()
                )
        return content

    @cached_property
    def _secrets(self) -> list[tuple[str, str]]:
        """Every part of the request but its host, longest first, each with the prefix required to redact it.

        A value that may also be data, such as a known filter or a word of the path, is redacted only where
        it is echoed as part of a URL. Any other is redacted wherever it occurs.
        """
        match = _URL.match(self.url)
        password, host, path, query = match.groups("") if match else ("", "", "", "")
        variables = _VARIABLE.findall(" ".join([self.template, *self.header_templates.values()]))
        secrets = {("", os.environ.get(name, "").strip()) for name in variables}
        secrets |= {("", unquote(password)), (f"{host}/", unquote(path).removeprefix("/"))}
        segments = [segment for segment in re.split("[/;=]", unquote(path)) if not _WORDS.fullmatch(segment)]
        secrets |= {("", value) for segment in segments for value in (segment, segment.partition(".")[0])}
        parameters = parse_qsl(query.replace("+", "%2B"), keep_blank_values=True)
        parameters += [(name, value.rpartition(" ")[2]) for name, value in self.headers.items()]
        for name, value in parameters:
            is_filter = _FILTER_NAME.fullmatch(name) or _FILTER_VALUE.fullmatch(value)
            secrets.add(("=", value) if is_filter else ("", value) if value else ("?", name))
        return sorted(
            (pair for pair in secrets if len(pair[1]) >= MIN_SECRET_LENGTH), key=lambda pair: -len(pair[1])
        )

    def _expand_variables(self, text: str, encode: bool = False) -> str:
        def get_value(match: re.Match[str]) -> str:
            # A secret pasted into a settings page often ends with a line break.
            if not (value := os.environ.get(match[1], "").strip()):
                raise InputError(
                    f"{redact_url(self.template)} needs the environment variable {match[1]}. Set it."
                )
            return quote(value, safe="", errors="replace") if encode else value

        return _VARIABLE.sub(get_value, text)
