"""The HTTP response record. It is separate from the client, so that reading the cache does not import that."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Response:
    """The decompressed body of a successful request."""

    body: bytes = field(repr=False)
    conditional_headers: Mapping[str, str] = field(default_factory=dict)
    """The request headers that revalidate this response: If-None-Match and If-Modified-Since."""
    is_length_verified: bool = True
    """False if only the closing of the connection ended the body, so that truncation is undetectable."""
