"""Poll files in the real layouts, with invented pollsters."""

import csv
import datetime as dt
import io
import json

import openpyxl

from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import resolve_nominees
from forecast.polls.diagnostics import log_ledger
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls

PLAIN_ROW = {
    "state": "PA", "pollster": "Acme Research", "start_date": "2024-10-13", "end_date": "2024-10-15",
    "dem": 48, "rep": 45, "sample_size": 1204, "population": "lv",
}  # fmt: skip
LONG_ROW = {
    "poll_id": "p1", "question_id": "q1", "pollster": "Acme Research", "methodology": "Live Phone",
    "state": "Pennsylvania", "start_date": "10/1/24", "end_date": "10/3/24", "sample_size": 800,
    "population": "lv", "subpopulation": "", "created_at": "10/5/24 09:30", "notes": "", "partisan": "",
    "cycle": 2024, "office_type": "U.S. President", "seat_name": "", "stage": "general", "tracking": "",
    "ranked_choice_reallocated": "false", "url": "",
}  # fmt: skip
IN_2028 = {"cycle": 2028, "start_date": "11/1/26", "end_date": "11/3/26", "created_at": "11/5/26 09:30"}


def format_rows(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: 0 for row in rows for name in row}), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def make_plain_file(*changes):
    """Return a plain file with one row for each dict of changes to `PLAIN_ROW`."""
    return format_rows([PLAIN_ROW | change for change in changes])


def make_unrelated_polls(count):
    """Return the changes to `PLAIN_ROW` that make `count` distinct, valid polls."""
    return [{"pollster": f"Firm {number}", "state": "OH"} for number in range(count)]


def make_question(dem=("Kamala Harris", 48), rep=("Donald Trump", 45), other_answers=(), **changes):
    """Return the rows of one question in the long layout."""
    answers = [("DEM", *dem), ("REP", *rep), *other_answers]
    return [
        LONG_ROW | changes | {"party": party, "candidate_name": name, "pct": pct}
        for party, name, pct in answers
    ]


def make_long_file(*questions):
    return format_rows([row for rows in questions for row in rows])


def make_feed_poll(number, **changes):
    """Return a poll as PollResults.org gives it, with a general and a primary question."""

    def make_feed_question(stage, *answers):
        return {
            "questionId": f"{stage}-{number}", "sampleSize": 900, "population": "rv", "stage": stage,
            "subpopulation": "d" if stage == "primary" else "", "seatName": "",
            "answers": [
                {"party": party, "pct": pct, "candidateName": name, "rankedChoiceRound": None,
                 "rankedChoiceReallocated": "FALSE"}
                for party, name, pct in [*answers, ("NONE", "Don't know", 9)]
            ],
        }  # fmt: skip

    return {
        "pollId": f"poll-{number}", "pollster": f"Firm {number}", "pollsterRatingName": "", "state": "US",
        "startDate": "11/1/26", "endDate": "11/3/26", "createdAt": "11/5/26 13:43", "numericGrade": None,
        "cycle": "2028", "officeType": "U.S. President", "methodology": "Text-to-Web", "partisan": "",
        "questions": [
            make_feed_question("general", ("DEM", "Democrat A", 46.5), ("REP", "Republican A", 44)),
            make_feed_question("primary", ("DEM", "Democrat A", 50), ("DEM", "Democrat B", 41)),
        ],
    } | changes  # fmt: skip


def make_page(results, cursor=None):
    return json.dumps({"results": results, "license": "CC BY 4.0"} | ({"cursor": cursor} if cursor else {}))


def write_file(directory, content, name="polls.csv"):
    path = directory / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def make_settings(*sources, cycle=2024, section=None, **options):
    return Settings(cycle=cycle, polls={"sources": sources} | (section or {}), **options)


def load_poll_data(settings, frames=()):
    return load_polls(settings.cycle, settings.polls, settings.offline, frames, settings.offices)


def select_ledger(poll_data, settings, as_of=None, contests=()):
    day = dt.date.fromisoformat(str(as_of)) if as_of else get_election_day(settings.cycle)
    nominees = resolve_nominees(settings.cycle, settings.nominees)
    return select_polls(poll_data, nominees, settings.preset, day, contests)


def build_ledger(settings, as_of=None, contests=()):
    """Load, select and log, as a run does."""
    poll_data = load_poll_data(settings)
    ledger = select_ledger(poll_data, settings, as_of, contests)
    log_ledger(poll_data, ledger)
    return ledger


def read_ledger(directory, *contents, as_of=None, contests=(), **options):
    """Write each of `contents` to a file and build their ledger, by default on election day 2024."""
    paths = [write_file(directory, content, f"polls{number}.csv") for number, content in enumerate(contents)]
    return build_ledger(make_settings(*paths, **options), as_of, contests)


def list_reasons(ledger):
    return ledger.table["reason"].tolist()


def list_warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


def make_workbook(sheets, hidden=()):
    """Return an xlsx file with the given rows under each sheet name."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(hidden)
    book.save(content := io.BytesIO())
    return content.getvalue()
