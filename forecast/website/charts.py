"""The data that the pages' scripts draw: subsets of the published JSON, to keep pages small."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from forecast.elections.states import NATION
from forecast.reports import schema
from forecast.reports.formatting import CandidateName, build_candidate_names, classify_rating

MAX_SHIFT_POINTS = 10
"""The range of the what-if slider on each side of zero, in whole points of margin."""
ZERO_LEVEL = ord("m")


def serialize_script(name: str, value: Any) -> bytes:
    """Return a classic script that sets `Site.NAME`. Unlike JSON, a page can load it on demand from disk."""
    return b"Site.%b = %b;\n" % (name.encode(), to_json(value, ensure_ascii=True, inf_nan_mode="null"))


def serialize_names(who: Mapping[str, CandidateName]) -> dict[str, dict[str, str]]:
    return {party: asdict(name) for party, name in who.items()}


def build_front_chart_data(forecast: schema.ForecastFile, history: schema.HistoryFile) -> dict[str, Any]:
    days = history.presidential_days
    return build_common_chart_data(forecast) | {
        "national": forecast.national.model_dump(include={"p_dem", "p_rep"}),
        "ev_histogram": forecast.ev_histogram,
        "units": [
            {
                "code": code,
                "name": unit.name,
                "ev": unit.ev,
                "p_dem": unit.p_dem,
                "dem_share": unit.dem_share.mean,
                "rating": classify_rating(unit.p_dem),
            }
            for code, unit in forecast.units.items()
        ],
        "days": {
            "date": [str(day.date) for day in days],
            "reconstructed": [int(day.reconstructed) for day in days],
            "p_dem": [day.p_dem for day in days],
            "p_rep": [day.p_rep for day in days],
            "dem_ev": [[day.dem_ev.q10, day.dem_ev.q50, day.dem_ev.q90] for day in days],
            "dem_share": [
                [round(share, 4) for share in (day.dem_share.q10, day.dem_share.mean, day.dem_share.q90)]
                for day in days
            ],
        },
        "matchup_periods": _build_matchup_periods(days),
        "marks": [mark.model_dump(mode="json") for mark in history.marks],
        "result": forecast.result and forecast.result.model_dump(exclude={"units"}),
    }


def build_place_chart_data(forecast: schema.ForecastFile, place: schema.PlaceFile) -> dict[str, Any]:
    """The polls are omitted: the chart reads them from the page's table."""
    result = forecast.result
    return build_common_chart_data(forecast) | {
        "path": place.path.model_dump(mode="json"),
        "dem_share": place.forecast.dem_share.mean,
        "result": result and (result.dem_share if place.code == NATION else result.units.get(place.code)),
    }


def build_common_chart_data(forecast: schema.RunFile) -> dict[str, Any]:
    candidates = forecast.candidates if isinstance(forecast, schema.ForecastFile) else None
    names = serialize_names(build_candidate_names(candidates))
    return {"as_of": str(forecast.as_of), "election_day": str(forecast.election_day), "who": names}


def pack_draws(draws: pd.DataFrame) -> dict[str, Any]:
    """Encode each column of Democratic shares as a string: per simulation, the margin rounded up to a whole point.

    The Democrat wins after a shift of k points exactly when that level plus k is above zero. Levels are clipped
    to the slider's range, so safe races compress to almost nothing.
    """

    def encode_column(shares: pd.Series) -> str:
        levels = np.ceil((shares.to_numpy(float) - 0.5) * 200).clip(-MAX_SHIFT_POINTS, MAX_SHIFT_POINTS + 1)
        return (levels + ZERO_LEVEL).astype(np.uint8).tobytes().decode()

    return {"zero": ZERO_LEVEL, "units": {code: encode_column(shares) for code, shares in draws.items()}}


def _build_matchup_periods(days: list[schema.Day]) -> list[dict[str, str]]:
    """Return the first date and the candidates' labels of each run of days with the same candidates."""
    periods = []
    for index, day in enumerate(days):
        if not index or day.candidates != days[index - 1].candidates:
            names = build_candidate_names(day.candidates)
            periods.append({"start": str(day.date), "dem": names["dem"].label, "rep": names["rep"].label})
    return periods
