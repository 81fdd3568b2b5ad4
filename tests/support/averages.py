"""Invented approval, generic-ballot and primary polls in the real layouts."""

import datetime as dt
import json

import pandas as pd

from forecast.averages.reading import read_question_rows
from forecast.averages.results import PollingAverages

POLLSTERS = ("Acme Research", "Borealis", "Cascade Insights")


def format_feed_date(day):
    return f"{day.month}/{day.day}/{day:%y}"


def make_poll_fields(index, end, **overrides):
    """Return the columns that all of the Times's files share, for a poll published the day after `end`."""
    return {
        "poll_id": f"poll-{end}-{index}",
        "question_id": f"question-{end}-{index}",
        "pollster": POLLSTERS[index % len(POLLSTERS)],
        "state": "US",
        "start_date": format_feed_date(end - dt.timedelta(days=2)),
        "end_date": format_feed_date(end),
        "created_at": f"{format_feed_date(end + dt.timedelta(days=1))} 09:15",
        "sample_size": 1000,
        "population": "rv",
        "subpopulation": "",
        "partisan": "",
        "notes": "",
        "url": f"https://example.org/{end}",
    } | overrides


def list_end_dates(last_day, count, spacing_days=3):
    """Return ascending end dates, of which the last is published on `last_day`."""
    return [last_day - dt.timedelta(days=1 + spacing_days * index) for index in reversed(range(count))]


def make_approval_rows(last_day, count=12, approve=42, disapprove=54, **overrides):
    return [
        make_poll_fields(end.toordinal() // 3, end, politician="Pat Doe", yes=approve, no=disapprove)
        | overrides
        for end in list_end_dates(last_day, count)
    ]


def make_answer_rows(index, end, answers, **overrides):
    """Return a row per (party, candidate, percent) in `answers`, and one for the undecided."""
    fields = make_poll_fields(index, end, **overrides)
    answers = [*answers, ("NONE", "Don't know", 5)]
    return [
        fields | {"party": party, "candidate_name": name, "pct": percent} for party, name, percent in answers
    ]


def make_generic_ballot_rows(last_day, count=12, dem=47, rep=43, **overrides):
    answers = [("DEM", "Generic Democrat", dem), ("REP", "Generic Republican", rep)]
    fields = {"office_type": "U.S. House", "stage": "general"} | overrides
    return [
        row
        for end in list_end_dates(last_day, count)
        for row in make_answer_rows(end.toordinal() // 3, end, answers, **fields)
    ]


def make_primary_rows(index, end, percentages, party="DEM", **overrides):
    fields = {"office_type": "U.S. President", "stage": "primary", "subpopulation": party[0].lower()}
    answers = [(party, name, percent) for name, percent in percentages.items()]
    fields["question_id"] = f"{party}-{end}-{index}"
    return make_answer_rows(index, end, answers, **fields | overrides)


def format_rows_as_csv(rows):
    return pd.DataFrame(rows).to_csv(index=False)


def format_rows_as_feed(rows):
    """Return rows of answers as PollResults.org's nested JSON, with one question per poll."""
    answer_keys, question_keys = ("party", "candidate_name", "pct"), ("question_id", "sample_size", "stage")
    polls = {}
    for row in rows:
        question = {_to_camel_case(key): row[key] for key in question_keys} | {"answers": []}
        poll = {_to_camel_case(key): row[key] for key in row if key not in answer_keys + question_keys}
        poll = polls.setdefault(row["question_id"], poll | {"questions": [question]})
        poll["questions"][0]["answers"].append({_to_camel_case(key): row[key] for key in answer_keys})
    return json.dumps({"results": list(polls.values())})


def make_approval_csv(last_day, **options):
    return format_rows_as_csv(make_approval_rows(last_day, **options))


def make_generic_ballot_csv(last_day, **options):
    return format_rows_as_csv(make_generic_ballot_rows(last_day, **options))


def build_averages(rows, as_of, cycle=2028):
    table = read_question_rows(format_rows_as_csv(rows).encode(), "polls.csv")
    return PollingAverages.from_rows([table], cycle, as_of, has_bundled_fallback=False)


def get_final_means(averages, question):
    """Return each answer's average in percent on the last day."""
    series = averages.get_series(question)
    return (100 * series[series["date"] == series["date"].max()].set_index("answer")["mean"]).to_dict()


def _to_camel_case(name):
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))
