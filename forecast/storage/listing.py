"""The output of `forecast history list`."""

import csv
import io

from forecast.reports import schema
from forecast.storage.history import History

BASE_COLUMNS = ("date", "p_dem", "dem_ev", "dem_share", "reconstructed")


def format_history_csv(history: History, with_revisions: bool) -> str:
    """Return a row per readable day or, `with_revisions`, per run. Each office on a ballot adds a column."""
    rows = []
    for date, entry in history.index.entries.items():
        if with_revisions:
            days = {
                number: history.load_record(date, number).load_day() for number in history.revisions[date]
            }
            rows += [
                _build_row(day, revision=number, made_at=day.made_at and day.made_at.isoformat())
                for number, day in days.items()
            ]
        else:
            rows.append(_build_row(entry.day))
    columns = list(dict.fromkeys([*BASE_COLUMNS, *(name for row in rows for name in row)]))
    writer = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _build_row(day: schema.RunDay, **run_fields: object) -> dict[str, object]:
    row = {"date": day.date, "reconstructed": day.reconstructed, **run_fields}
    if isinstance(day, schema.Day):
        row |= {"p_dem": day.p_dem, "dem_ev": day.dem_ev.mean, "dem_share": day.dem_share.mean}
    return row | {f"p_dem_{office}": seats.p_dem for office, seats in day.offices.items()}
