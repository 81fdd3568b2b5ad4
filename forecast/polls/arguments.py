"""The `polls` argument of the Python API."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def split_poll_argument(polls: Any) -> tuple[dict[str, Any] | None, list[pd.DataFrame]]:
    """Return the `[polls]` section that `polls` stands for, and its DataFrames."""
    if polls is None or isinstance(polls, Mapping):
        return dict(polls) if polls else None, []
    given = polls if isinstance(polls, list | tuple) else [polls]
    sources = [source for source in given if not isinstance(source, pd.DataFrame)]
    return {"sources": sources}, [source for source in given if isinstance(source, pd.DataFrame)]
