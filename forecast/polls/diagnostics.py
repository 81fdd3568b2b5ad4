"""Warnings that name the rows of a publisher's own sources, and the polls that a feed no longer lists."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import compress, islice

import numpy as np

from forecast.arrays import Booleans
from forecast.elections.calendar import get_today
from forecast.log import logger
from forecast.polls.candidates import is_likely_misspelling
from forecast.polls.columns import (
    Table,
    concatenate_tables,
    encode_frame,
    factorize_rows,
    find_repeated_rows,
    take_rows,
    zip_columns,
)
from forecast.polls.ledger import Ledger, get_reason_category
from forecast.polls.matchups import MISSPELT_NOMINEE, PAIRING_COLUMNS
from forecast.polls.parsing.dates import ONE_DAY
from forecast.polls.swaps import find_swapped_rows
from forecast.polls.validation import EXCLUDED, MAX_FIELD_DAYS
lazy from forecast.polls.loading import PollData

MAX_COMPARED_NAMES = 200
"""Per race and side. It bounds the pairwise search for misspelt candidates."""
MAX_DETAILED_ROWS = 10
MAX_LISTED_ROWS = 200
"""Rows after the first `MAX_DETAILED_ROWS` are listed by number only, up to this many."""
_CANDIDATE_COLUMNS = ["race", "office", "private", "row", "dem_candidate", "rep_candidate"]


def log_ledger(poll_data: PollData, ledger: Ledger) -> None:
    """Log the ledger's summary, and a warning for each own row that selection dropped as a likely mistake."""
    logger.info("%s", ledger.format_summary())
    rows = poll_data.table
    suspects = np.flatnonzero(ledger.is_suspect)
    races, reasons = (ledger.table[name].array.take(suspects).tolist() for name in ("race", "reason"))
    # In a source that the publisher cannot edit, a misspelling may be that of the nominee in the settings.
    is_external = (ledger.is_public & ~rows["is_own"])[suspects]
    for race, reason in dict.fromkeys(compress(zip(races, reasons, strict=True), is_external)):
        if reason.startswith(MISSPELT_NOMINEE):
            logger.warning("Polls of %s do not count because of %s. Check the settings.", race, reason)
    if not rows["is_own"].any():
        return
    details = dict(zip(suspects.tolist(), reasons, strict=True))
    horizon = np.datetime64(max(ledger.as_of, get_today()))
    is_late = (rows["published"] - rows["end_date"] > MAX_FIELD_DAYS * ONE_DAY) & (
        rows["published"] > horizon
    )
    for mask, detail in (
        (is_late, "its publication date is far in the future"),
        (rows["end_date"] > horizon, "its field dates are in the future"),
    ):
        details |= dict.fromkeys(np.flatnonzero(mask).tolist(), detail)
    polls = encode_frame(ledger.observations[_CANDIDATE_COLUMNS])
    polls["contest"] = polls["race"].replace_where(polls["office"] == "president", "")
    outcomes = {
        "does not count": details,
        "counts as a new candidate's": _find_misspelt_candidates(polls, rows["is_own"]),
        "counts as it stands": _find_contradicted_parties(polls),
    }
    is_checked = rows["is_own"] & (rows["fault"] == "")
    for outcome, by_row in outcomes.items():
        by_location: dict[str, dict[int, str]] = defaultdict(dict)
        for row in filter(is_checked.__getitem__, sorted(by_row)):
            by_location[rows["location"][row]][row] = by_row[row]
        for location, source_details in by_location.items():
            _log_row_warnings(rows, source_details, ~ledger.is_public, location, outcome)


def _find_contradicted_parties(polls: Table) -> dict[int, str]:
    """Describe, by row, a public poll whose candidates were put in the other party only by later polls."""
    pairings = zip_columns(*(polls[name] for name in PAIRING_COLUMNS))
    is_swapped = find_swapped_rows(pairings, np.zeros(len(pairings)), ~polls["private"])
    return dict.fromkeys(polls["row"][is_swapped].tolist(), "later polls put a candidate in the other party")


def _find_misspelt_candidates(polls: Table, is_own: Booleans) -> dict[int, str]:
    """Describe, by own row, a name that only it has and that is nearly another's in its race."""
    descriptions = {}
    for names in (polls["dem_candidate"], polls["rep_candidate"]):
        candidates = zip_columns(polls["contest"], names)
        totals = np.bincount(candidates.codes)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (contest, name), total in zip(candidates.values, totals.tolist(), strict=True):
            counts[contest][name] = total
        public_names = set(names[~polls["private"]].list_unique())
        for index in np.flatnonzero((totals[candidates.codes] == 1) & is_own[polls["row"]]).tolist():
            contest, name = candidates[index]
            if len(counts[contest]) > MAX_COMPARED_NAMES:
                continue
            others = (
                other for other, _ in counts[contest].most_common() if other != name and other in public_names
            )
            if similar := next((other for other in others if is_likely_misspelling(name, other)), ""):
                descriptions[polls["row"][index]] = f"a likely misspelling: {name} for {similar}"
    return descriptions


def log_invalid_rows(rows: Table, location: str) -> None:
    """Warn of each row of one own source that failed validation by a likely mistake, or has an ignored cell."""
    is_secret = (
        rows["private"] | rows["has_invalid_publication"] | (rows["published"] > np.datetime64(get_today()))
    )
    is_partly_read = (rows["fault"] == "") & (rows["ignored_cell"] != "")
    for mask, column, outcome in (
        (rows["is_mistyped"], "fault", "does not count"),
        (is_partly_read, "ignored_cell", "counts without one cell"),
    ):
        details = dict(zip(np.flatnonzero(mask).tolist(), rows[column][mask].tolist(), strict=True))
        _log_row_warnings(rows, details, is_secret, location, outcome)


def _log_row_warnings(
    rows: Table, details: Mapping[int, str], is_secret: Booleans, location: str, outcome: str
) -> None:
    """Log the `details` of each row index. A log may be public, so no cell is quoted from a row with `is_secret`."""
    labels = [
        f"{rows['line'][row]} of sheet '{sheet}'" if (sheet := rows["sheet"][row]) else str(rows["line"][row])
        for row in islice(details, MAX_LISTED_ROWS)
    ]
    for label, (row, detail) in zip(labels[:MAX_DETAILED_ROWS], details.items(), strict=False):
        logger.warning(
            "Row %s of %s %s: %s",
            label,
            location,
            outcome,
            get_reason_category(detail) if is_secret[row] else detail,
        )
    if len(details) > MAX_DETAILED_ROWS:
        logger.warning(
            "The same goes for %d more of its rows, which `forecast polls` lists: %s.",
            len(details) - MAX_DETAILED_ROWS,
            ", ".join(labels[MAX_DETAILED_ROWS:]),
        )


def describe_vanished_polls(previous_rows: Table, rows: Table, name: str, day: dt.date) -> str:
    """Return a sentence naming the valid polls of `previous_rows` that `rows` lacks, or "" if there are none.

    A poll is still present if a valid or excluded row has its id, or its group and field dates.
    """
    previous = take_rows(previous_rows, previous_rows["fault"] == "")
    is_present = rows["fault"].map_values(get_reason_category).isin(["", EXCLUDED])
    both = concatenate_tables([previous, take_rows(rows, is_present)])
    fieldwork, poll_id = (
        factorize_rows([both[name] for name in ("office", "unit", *names)])
        for names in (("pollster_group", "start_date", "end_date"), ("poll_id",))
    )
    count = len(previous["line"])
    is_id_kept = (previous["poll_id"] != "") & np.isin(poll_id[:count], poll_id[count:])
    vanished = np.flatnonzero(~(np.isin(fieldwork[:count], fieldwork[count:]) | is_id_kept))
    vanished = vanished[~find_repeated_rows([fieldwork[vanished]])]
    if not len(vanished):
        return ""
    is_secret = previous["private"] | (previous["published"] > np.datetime64(get_today()))
    listed = take_rows(previous, vanished[~is_secret[vanished]][:MAX_LISTED_ROWS])
    columns = (listed[name].tolist() for name in ("pollster", "unit", "office", "end_date"))
    labels = list(map("{} ({}, {}, ended {:%Y-%m-%d})".format, *columns, strict=True))
    if labels and len(labels) < len(vanished):
        labels.append(f"and {len(vanished) - len(labels):,} more")
    polls = "1 poll" if len(vanished) == 1 else f"{len(vanished):,} polls"
    listing = f": {'; '.join(labels)}" if labels else ""
    return f"{name} no longer lists {polls} of its copy of {day}{listing}."
