"""The Senate's and the governors' files under data/."""

from collections.abc import Iterator, Sequence

import pandas as pd

from forecast.elections.contests import SIDES, get_contest_key
from forecast.reports import schema
from forecast.reports.downloads import DataFile
from forecast.reports.offices import build_draws_table
from forecast.reports.schema.offices import GovernorFile, Race, RaceFile, SenateFile
from forecast.reports.tables import flatten_documents
from forecast.simulation.senate import SeatDraws

RACE_COLUMNS = frozendict(
    {name: field.description for name, field in Race.model_fields.items() if field.description},
    race="The state and class of a Senate seat, such as GA-S3, or the state of a governorship.",
    state="The state's postal code.",
    special="Whether it is a special election.",
    holder_party="The holder's party: dem, rep or other.",
    dem_candidate="The nominee on the dem side, who is an independent where no Democrat runs.",
    rep_candidate="The nominee on the rep side.",
)
TOTAL_COLUMNS = frozendict(
    p_dem="The chance that Democrats control the Senate or, for governors, win more of the races.",
    p_rep="The same for Republicans.",
    dem_seats="The size of the Senate's Democratic caucus or, for governors, the races that Democrats win.",
    rep_seats="The same for Republicans.",
)


def build_office_data_files(
    office: str,
    document: SenateFile | GovernorFile,
    race_files: Sequence[RaceFile],
    seats: SeatDraws,
    days: Sequence[schema.RunDay],
) -> Iterator[DataFile]:
    is_senate = isinstance(document, SenateFile)
    title = "Senate" if is_senate else "governor"
    yield DataFile(f"{office}.json", document, f"The {title} forecast: the totals and every race.")
    for index, file in enumerate(race_files):
        description = f"One race's forecast, path and polls. There is one for each {title} race."
        yield DataFile(f"{office}/{file.code}.json", file, "" if index else description)
    yield DataFile(
        f"{office}.csv", _build_race_table(document), f"The forecast of each {title} race.", RACE_COLUMNS
    )
    histogram = document.seat_histogram if isinstance(document, SenateFile) else document.win_histogram
    yield DataFile(
        f"{office}-histogram.csv",
        pd.DataFrame({"dem_seats": range(len(histogram)), "probability": histogram}),
        f"The chance of each number of Democratic {'seats' if is_senate else 'wins for governor'}.",
        TOTAL_COLUMNS,
    )
    days = [day for day in days if office in day.offices]
    yield DataFile(
        f"{office}-history.csv",
        flatten_documents(
            schema.Seats,
            [day.offices[office] for day in days],
            date=[day.date for day in days],
            reconstructed=[day.reconstructed for day in days],
        ),
        f"The {title} totals on each past day.",
        TOTAL_COLUMNS,
    )
    yield DataFile(
        f"{office}-history-races.csv",
        _build_race_history_table(list(document.races), days),
        f"Each {title} race's forecast on each past day.",
        RACE_COLUMNS,
    )
    yield DataFile(
        f"{office}-draws.csv.gz",
        build_draws_table(seats),
        f"The simulations of the {title} races: a column per race, holding the Democrat's share. "
        "Row by row, every file of draws describes the same election.",
    )
    if indices := [
        index for index, race in enumerate(document.races.values()) if "independent" in race.labels
    ]:
        yield DataFile(
            f"{office}-independent-draws.csv.gz",
            pd.DataFrame({seats.contests[index].id: seats.shares[index] for index in indices}),
            "The same rows for the races with an independent, holding the two-way share of the dem side.",
        )


def _build_race_table(document: SenateFile | GovernorFile) -> pd.DataFrame:
    races = document.races.values()
    names = [{candidate.side: candidate.name for candidate in race.candidates} for race in races]
    table = flatten_documents(Race, races, race=list(document.races))
    return table.assign(**{f"{side}_candidate": [row.get(side, "") for row in names] for side in SIDES})


def _build_race_history_table(race_ids: Sequence[str], days: Sequence[schema.RunDay]) -> pd.DataFrame:
    keys = {race_id: get_contest_key(race_id) for race_id in race_ids}
    rows = [
        (date, race_id, estimate.p_dem, estimate.dem_share)
        for date, day in ((str(day.date), day) for day in days)
        for race_id, key in keys.items()
        if (estimate := day.races.get(key))
    ]
    return pd.DataFrame(rows, columns=["date", "race", "p_dem_side", "two_way_share_mean"])
