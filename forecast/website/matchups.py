"""The page provider for the table of Democrats against Republicans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from forecast.reports import schema
from forecast.reports.downloads import DataFile
from forecast.reports.formatting import build_candidate_names
from forecast.reports.tables import flatten_documents
from forecast.website.charts import serialize_names
from forecast.website.pages import Page
lazy from forecast.reports.report import ForecastReport


def build_pages(report: ForecastReport) -> Iterator[Page]:
    """There is a page only while there is more than the nominees' own match-up to show."""
    forecast = report.document
    if not isinstance(forecast, schema.ForecastFile) or not _has_alternatives(forecast):
        return
    matchups = report.matchups
    context = {
        "matchups": matchups,
        "democrats": _rank_candidates(matchups, "dem"),
        "republicans": _rank_candidates(matchups, "rep"),
        "by_pair": {(matchup.dem, matchup.rep): matchup for matchup in matchups},
        "chart_data": {
            "places": [
                {"code": code, "name": unit.name, "ev": unit.ev} for code, unit in forecast.units.items()
            ],
            "matchups": [_build_chart_data(matchup, list(forecast.units)) for matchup in matchups],
        },
    }
    yield Page(
        "matchups/index.html",
        "matchups.html",
        context,
        menu_label="Match-ups",
        front_template="front/matchups.html",
    )


def build_data_files(report: ForecastReport) -> Iterator[DataFile]:
    if isinstance(forecast := report.document, schema.ForecastFile):
        yield DataFile(
            "matchups.csv",
            flatten_documents(schema.Matchup, forecast.matchups),
            "The national forecast for each polled pair of candidates.",
            {
                "dem": "The Democrat.",
                "rep": "The Republican.",
                "polls_used": "How many polls of this pair count.",
            },
        )


def _has_alternatives(forecast: schema.ForecastFile) -> bool:
    nominees = (forecast.candidates.dem, forecast.candidates.rep)
    return any((matchup.dem, matchup.rep) != nominees for matchup in forecast.matchups)


def _rank_candidates(matchups: Sequence[schema.Matchup], party: str) -> list[str]:
    """Return the candidates of `party`, most polled first."""
    poll_counts = Counter[str]()
    for matchup in matchups:
        poll_counts[getattr(matchup, party)] += matchup.polls_used
    return [name for name, _ in poll_counts.most_common()]


def _build_chart_data(matchup: schema.MatchupMap, codes: Sequence[str]) -> dict[str, Any]:
    names = build_candidate_names(schema.Candidates(dem=matchup.dem, rep=matchup.rep))
    units = [matchup.units[code] for code in codes]
    return matchup.model_dump(include={"dem", "rep", "polls_used", "p_dem", "p_rep"}) | {
        "who": serialize_names(names),
        "dem_share": [matchup.dem_share.q10, matchup.dem_share.mean, matchup.dem_share.q90],
        "unit_p_dem": [round(unit.p_dem, 4) for unit in units],
        "unit_dem_share": [round(unit.dem_share, 4) for unit in units],
    }
