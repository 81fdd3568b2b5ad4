"""Upgrades of stored records, applied on reading. The files themselves are never rewritten.

Each function takes the JSON fields of one `record_version` and returns those of the next. It uses literal
values, not the live classes or tables, so that its result never changes.
"""

from collections.abc import Callable
from typing import Any

type RecordFields = dict[str, Any]

RECORD_VERSION = 2


def _migrate_version_1(fields: RecordFields) -> RecordFields:
    """State what version 1 left implicit, and drop its hashes of private polls and of sources."""
    forecast, settings = fields["forecast"], fields["settings"]
    tables = {
        name: {"columns": fields[name]["columns"], "blobs": fields[name]["pieces"]}
        for name in ("economy", "observations", "ledger")
    }
    tables["observations"] |= {
        "copied_columns": {"race": "unit", "pollster_group": "pollster"},
        "constant_columns": {"office": "president", "dem_candidate": "", "rep_candidate": ""},
    }
    tables["ledger"] |= {
        "delta_columns": ["line"],
        "copied_columns": {"race": "state", "pollster_group": "pollster"},
        "constant_columns": {"office": "president"},
    }
    unchanged = ("date", "made_on", "code", "published", "kalman", "model_changes", "accepted", "parameters")
    return {
        **{name: fields[name] for name in unchanged},
        **tables,
        "model_version": 1,
        "settings": settings | {"offices": ["president"], "prior": settings["prior"] | {"model": "fair"}},
        "source_row_counts": {source["name"]: source["rows"] for source in fields["sources"]},
        "private_poll_count": fields["private"]["count"],
        "day": _build_version_1_day(forecast, fields["made_on"]),
        "forecast": forecast,
        "posterior": {
            "races": [unit for unit in forecast["units"] if unit not in ("ME", "NE")],
            "values": fields["posterior"],
            "tail_df": None if settings["preset"] == "linzer" else forecast["parameters"]["tail_df"],
        },
    }


def _build_version_1_day(forecast: RecordFields, made_on: str) -> RecordFields:
    """Return the entry of history.json, with the labels that the pages of version 0.1.0 showed."""
    national = forecast["national"]
    fundamentals = forecast["fundamentals"]
    poll_count = forecast["polls"]["used"]
    labels = {
        "Replay": not forecast["live"],
        "Overconfident model": forecast["preset"] == "linzer",
        "Prior only": not poll_count,
        "Polls count for little": poll_count and national["poll_weight"] < 0.5,
        "Nominees unknown": not all(forecast["candidates"].values()),
        "Unskewed polls": forecast["unskew"] != "none",
        "Publisher’s prior": fundamentals["overridden"],
        "Unusual economy": fundamentals["bounded"] and not fundamentals["overridden"],
    }
    return {
        **{name: national[name] for name in ("p_dem", "p_rep", "p_tie", "dem_ev", "dem_share")},
        "units": {
            code: {"p_dem": unit["p_dem"], "dem_share": unit["dem_share"]["mean"]}
            for code, unit in forecast["units"].items()
        },
        "races": {},
        "date": forecast["as_of"],
        "reconstructed": made_on != forecast["as_of"],
        "candidates": forecast["candidates"],
        "labels": [name for name, applies in labels.items() if applies],
    }


MIGRATIONS: frozendict[int, Callable[[RecordFields], RecordFields]] = frozendict({1: _migrate_version_1})


def migrate_record(fields: RecordFields) -> RecordFields:
    """Return the fields of a record of any released version in the form of `RECORD_VERSION`."""
    for version in range(fields["record_version"], RECORD_VERSION):
        fields = MIGRATIONS[version](fields) | {"record_version": version + 1}
    return fields
