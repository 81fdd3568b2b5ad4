"""The 458 polls of 2016 and 150 of 2020 that Isakov and Kuriwaki used, selected from FiveThirtyEight's files.

These bypass the ledger, whose rules for choosing a poll's question are not the paper's.
"""

from dataclasses import replace

import pandas as pd

from forecast.io.archives import fetch_archive
from forecast.polls.parsing.labels import parse_place
from forecast.polls.parsing.text import map_unique_values
from forecast.studies.unskew.campaigns import CampaignPair, build_campaign_pair

PAPER_CYCLE = 2020
PAPER_STATES = ("AZ", "FL", "GA", "IA", "MI", "MN", "NC", "NH", "OH", "PA", "TX", "WI")
PAPER_POLLSTERS = (
    "CNN",
    "Data Orbital",
    "Emerson College",
    "Gravis Marketing",
    "Ipsos",
    "Marist College",
    "Marquette University",
    "Mitchell Research & Communications",
    "Monmouth University",
    "Public Policy Polling",
    "Quinnipiac University",
    "Rasmussen",
    "Siena College",
    "Suffolk University",
    "SurveyUSA",
    "University of New Hampshire",
    "YouGov",
)
POLLSTER_ALIASES = {
    "CNN/Opinion Research Corp.": "CNN",
    "CNN/SSRS": "CNN",
    "SSRS": "CNN",
    "Marquette Law School": "Marquette University",
    "Rasmussen Reports/Pulse Opinion Research": "Rasmussen",
    "Siena College/The New York Times Upshot": "Siena College",
}
LATE_POLL_IDS = (71562, 71563, 71564, 71620, 71621)
"""Polls that the authors had on 21 October, but the snapshot of that day does not."""
COLUMN_NAMES = {"enddate": "end_date", "samplesize": "sample_size"}


def load_paper_campaigns(offline: bool = False) -> CampaignPair:
    """Load the paper's polls of 2016 and 2020 from the archives."""
    selection = (
        "The paper's own polls: 12 battlegrounds and 17 pollsters, from August on, up to 21 October 2020."
    )
    pair = build_campaign_pair(_load_polls_2016(offline), _load_polls_2020(offline), PAPER_CYCLE, selection)
    return replace(pair, credits=("FiveThirtyEight",))


def _load_polls_2016(offline: bool) -> pd.DataFrame:
    rows = _read_archive("2016_538_president_general_polls.csv", offline).query("type == 'polls-only'")
    return _select_paper_rows(
        rows.rename(columns={"rawpoll_clinton": "dem", "rawpoll_trump": "rep"}), "2016-08-08"
    )


def _load_polls_2020(offline: bool) -> pd.DataFrame:
    snapshot = _read_archive("2020_538_president_polls_asof_2020-10-21.csv", offline)
    snapshot["pollster"] = snapshot["display_name"]  # which leaves out Pulse's polls for other clients
    late = _read_archive("2020_538_model_polls_2020-11-03.csv", offline)
    answers = _select_paper_rows(
        pd.concat([snapshot, late[late["poll_id"].isin(LATE_POLL_IDS)]]), "2020-08-03"
    )
    dem, rep = (
        answers[answers["candidate_name"] == name].set_index("question_id")
        for name in ("Joseph R. Biden Jr.", "Donald Trump")
    )
    questions = dem.assign(dem=dem["pct"], rep=rep["pct"]).dropna(subset="rep")
    grades = questions.groupby("pollster")["fte_grade"].transform("first").str[0]
    return questions.assign(grade=grades).drop_duplicates("poll_id")


def _read_archive(name: str, offline: bool) -> pd.DataFrame:
    return pd.read_csv(fetch_archive(f"polls/{name}", offline), low_memory=False).rename(columns=COLUMN_NAMES)


def _select_paper_rows(rows: pd.DataFrame, first_date: str) -> pd.DataFrame:
    rows = rows.assign(
        state=map_unique_values(rows["state"].fillna(""), parse_place),
        pollster=rows["pollster"].replace(POLLSTER_ALIASES),
        end_date=pd.to_datetime(rows["end_date"], format="mixed"),
    )
    return rows[
        rows["state"].isin(PAPER_STATES)
        & rows["pollster"].isin(PAPER_POLLSTERS)
        & (rows["end_date"] >= first_date)
    ]
