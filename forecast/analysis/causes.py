"""The causes by which a change in the forecast is split."""

from typing import Literal

Cause = Literal[
    "model",
    "time",
    "prior",
    "nominees",
    "removed_polls",
    "revised_polls",
    "new_polls",
    "private_polls",
    "engine",
]
