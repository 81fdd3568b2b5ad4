"""How results and charts display in a terminal and in a notebook."""

import datetime as dt
import html
from collections.abc import Mapping
from typing import Self

import pandas as pd

from forecast.reports.formatting import format_chance, format_signed

OFFICE_LABELS = frozendict(
    president=("President", "electoral votes"), senate=("Senate", "seats"), governor=("Governors", "races")
)
"""Each office's name, and what its total counts."""
CHANGE_COLUMNS = frozendict(
    p_dem=("Chance in 100", 100, 1),
    dem_ev=("Electoral votes", 1, 1),
    dem_seats=("Seats", 1, 2),
    dem_share=("Margin, points", 200, 2),
)
"""The heading, scale and decimal places of each figure of a change."""
MAX_LISTED_POLLS = 8


class Chart(str):
    """A self-contained HTML document. A notebook shows it in a frame; write it to a file to open it elsewhere."""

    max_width: int
    height: int

    def __new__(cls, document: str, max_width: int = 0, height: int = 0) -> Self:
        """The sizes are the frame's, in pixels. Unpickling passes `document` alone, and then restores them."""
        chart = super().__new__(cls, document)
        chart.max_width, chart.height = max_width, height
        return chart

    def __repr__(self) -> str:
        return f"<Chart: {len(self):,} characters of HTML>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self)}" title="Chart" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; max-width: {self.max_width}px; height: {self.height}px; border: 0"></iframe>'
        )


def format_text_summary(title: str, totals: Mapping[str, pd.DataFrame]) -> str:
    """Return `title` and a line per office. Each of `totals` has a row per draw: both totals and the `winner`."""
    return f"{title}\n{_build_summary_table(totals).to_string()}"


def format_html_summary(title: str, totals: Mapping[str, pd.DataFrame]) -> str:
    """Return the content of `format_text_summary` as HTML."""
    return f"<p><b>{html.escape(title)}</b></p>{_build_summary_table(totals).to_html(border=0)}"


def format_change(change: pd.DataFrame, as_of: dt.date) -> str:
    """Return the table of `Result.explain_change` as text, with the new polls that mattered most."""
    title = f"{change.attrs['name']}, from {change.attrs['since']} to {as_of}"
    figures = change[list(CHANGE_COLUMNS)]
    figures = figures.loc[figures.any(axis=1), figures.any()]
    if figures.empty:
        return f"{title}: nothing that the forecast depends on has changed."
    labels = {
        cause: str(cause).replace("_", " ").capitalize() + (f" ({count})" if count else "")
        for cause, count in change["polls"].items()
    }
    figures = pd.concat([figures.rename(index=labels), figures.sum().to_frame("Total").T])
    table = pd.DataFrame(
        {
            heading: [format_signed(scale * value, digits) for value in figures[name]]
            for name, (heading, scale, digits) in CHANGE_COLUMNS.items()
            if name in figures
        },
        figures.index,
    )
    poll_lines = [
        f"  {format_signed(200 * poll['effect'], 2):>6}  {poll['pollster']}, {poll['unit']} {poll['office']}, "
        f"to {poll['end_date']}: {poll['dem']:g} to {poll['rep']:g}"
        for poll in change.attrs["polls"]
        if poll["effect"] is not None
    ][:MAX_LISTED_POLLS]
    poll_heading = ["", "The new polls with most effect on the margin:"] if poll_lines else []
    return "\n".join(
        [f"{title}. Plus is toward the Democrats.", "", table.to_string(), *poll_heading, *poll_lines]
    )


def _build_summary_table(totals: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = {}
    for office, table in totals.items():
        (label, quantity), dem_total = OFFICE_LABELS[office], table.iloc[:, 0]
        low, high = dem_total.quantile([0.1, 0.9], interpolation="lower")
        rows[label] = {
            "Democrats win": format_chance((table["winner"] == "dem").mean()),
            "Republicans win": format_chance((table["winner"] == "rep").mean()),
            "Democratic total (80% interval)": f"{dem_total.mean():.0f} {quantity} ({low} to {high})",
        }
    return pd.DataFrame.from_dict(rows, orient="index")
