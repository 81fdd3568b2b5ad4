"""The rows of a race's poll table. A race can have thousands, and this is several times as fast as a Jinja loop."""

import datetime as dt
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from markupsafe import Markup

from forecast.reports import schema
from forecast.reports.formatting import format_margin, format_short_date, get_leading_party, sanitize_url
from forecast.website.ledger import OUTLIER_TEXT, format_matchup, format_sample

_OUTLIER_FLAG = f' <span class="flag">{OUTLIER_TEXT}</span>'
_memoize = lru_cache(maxsize=8192)


def render_poll_rows(polls: Sequence[schema.Poll]) -> Markup:
    """Return the `<tr>` elements of `components.poll_table`, which site/charts/opinion.js also reads."""
    is_any_named = any(poll.dem_candidate or poll.rep_candidate for poll in polls)
    return Markup("\n".join([_render_row(poll, is_any_named) for poll in polls]))


def _render_row(poll: schema.Poll, is_any_named: bool) -> str:
    """With `is_any_named`, a poll without names is labelled by party, to set it apart from the others."""
    candidates = poll.dem_candidate or ("Democrat" if is_any_named else None), poll.rep_candidate
    date_attributes, date_cell = _render_dates(poll.start_date, poll.end_date)
    share_attribute, share_cells = _render_shares(poll.dem, poll.rep, poll.dem_share)
    return (
        f'<tr {date_attributes} {share_attribute}><th scope="row" class="name">'
        f"{_render_pollster(poll.pollster, poll.pollster_group, poll.url)}"
        f"{_render_question(*candidates, poll.sample_size, poll.population, poll.partisan)}"
        f"{_OUTLIER_FLAG if poll.outlier else ''}</th>"
        f"{date_cell}{share_cells}{_render_weight_cell(poll.weight)}</tr>"
    )


@_memoize
def _render_pollster(name: str, group: str | None, url: str | None) -> str:
    text = (
        f'<a href="{escape(url)}" rel="nofollow noopener">{escape(name)}</a>'
        if url and sanitize_url(url)
        else escape(name)
    )
    group_line = (
        f' <small class="line">Grouped with {escape(group)}</small>' if group and group != name else ""
    )
    return f"<span>{text}</span>{group_line}"


@_memoize
def _render_question(
    dem_candidate: str | None,
    rep_candidate: str | None,
    sample_size: float | None,
    population: str | None,
    partisan: str | None,
) -> str:
    phrases = (
        format_matchup(dem_candidate, rep_candidate),
        format_sample(sample_size or "", population or ""),
        partisan and f"{partisan} sponsor",
    )
    return f' <small class="line">{escape(" · ".join(filter(None, phrases)))}</small>'


@_memoize
def _render_dates(start: dt.date, end: dt.date) -> tuple[str, str]:
    """Return the row's attributes and the cell."""
    text = format_short_date(end).replace(" ", "\xa0", 1)
    return (
        f'data-start="{start}" data-end="{end}"',
        f'<td class="number date" data-value="{end.toordinal()}">{text}</td>',
    )


@_memoize
def _render_shares(dem: float, rep: float, dem_share: float) -> tuple[str, str]:
    """Return the row's attribute and the two cells."""
    party = "" if dem_share == 0.5 else get_leading_party(dem_share)
    return (
        f'data-share="{dem_share}"',
        f'<td class="number" data-value="{dem_share}">{dem:.0f}–{rep:.0f}</td>'
        f'<td class="number wide {party}" data-value="{dem_share}">{format_margin(dem_share)}</td>',
    )


@_memoize
def _render_weight_cell(weight: float) -> str:
    return f'<td class="number" data-value="{weight}">{weight:.2f}</td>'
