"""The variables that every template receives. docs/site.md lists those that publishers can rely on."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forecast.config.site import SiteSettings
from forecast.elections.states import PLACE_NAMES
from forecast.reports import schema
from forecast.reports.formatting import (
    PARTY_NAMES,
    allocate_dots,
    build_candidate_names,
    format_headline,
    get_favourite,
)
from forecast.reports.labels import (
    UNSKEWING,
    are_nominees_known,
    build_labels,
    describe_prior_basis,
    is_mostly_prior,
)
from forecast.website.charts import MAX_SHIFT_POINTS
from forecast.website.notes import select_visible_notes
from forecast.website.pages import Page, ShareCard
from forecast.website.palette import build_themes

DISPLAY_NAMES = frozendict({code: name.replace("'", "’") for code, name in PLACE_NAMES.items()})
"""Place names by code, with typographic apostrophes."""


@dataclass(frozen=True)
class SiteIndex:
    """What one page needs to know about the others. It is published, so that a page can be added later."""

    card: ShareCard
    """The site's headline."""
    menu: dict[str, str]
    """Link text by path."""
    race_names: dict[str, str]
    """Search names by race key."""
    search: list[tuple[str, str, str]]
    """The race key (or an empty string), name and path of each page that the search offers."""
    race_paths: dict[str, str]
    """Paths by race key."""
    stamps: dict[str, str]
    """A hash of each asset, for its URL: a browser must not pair a cached asset with a newer page."""


def build_site_index(card: ShareCard, pages: Sequence[Page], stamps: dict[str, str]) -> SiteIndex:
    return SiteIndex(
        card,
        {page.path: page.menu_label for page in pages if page.menu_label},
        {page.race_key: page.search_name for page in pages if page.race_key and page.search_name},
        [(page.race_key or "", page.search_name, page.path) for page in pages if page.search_name],
        {page.race_key: page.path for page in pages if page.race_key},
        stamps,
    )


def build_site_card(forecast: schema.RunFile, pages: Sequence[Page]) -> ShareCard:
    """Return the site's headline: that of the presidency or, in a midterm, of the first page with a card."""
    if not isinstance(forecast, schema.ForecastFile):
        return next(page.card for page in pages if page.card)
    names, national = build_candidate_names(forecast.candidates), forecast.national
    return ShareCard(
        f"{forecast.cycle} presidential forecast",
        format_headline(national, names, polled=forecast.polls.used > 0),
        national.p_dem,
        national.p_rep,
        names["dem"].label,
        names["rep"].label,
    )


def build_shared_context(
    forecast: schema.RunFile,
    history: schema.HistoryFile,
    settings: SiteSettings,
    index: SiteIndex,
    today: dt.date,
) -> dict[str, Any]:
    has_presidency = isinstance(forecast, schema.ForecastFile)
    candidates = forecast.candidates if isinstance(forecast, schema.ForecastFile) else None
    return {
        "site": settings,
        "forecast": forecast,
        "history": history,
        "has_presidency": has_presidency,
        "subject": index.card.subject if has_presidency else f"{forecast.cycle} midterm forecast",
        "site_index": index,
        "stamps": index.stamps,
        "headline": index.card.headline,
        "who": build_candidate_names(candidates),
        "party_names": PARTY_NAMES,
        "favourite": get_favourite(index.card),
        "dots": allocate_dots(index.card),
        "labels": build_labels(forecast),
        "basis": describe_prior_basis(forecast),
        "mostly_prior": is_mostly_prior(forecast),
        "nominees_known": are_nominees_known(forecast),
        "largest_miss": MAX_SHIFT_POINTS,
        "place_names": DISPLAY_NAMES,
        "unskewing": UNSKEWING,
        "themes": build_themes(settings.dem_colour, settings.rep_colour, settings.accent_colour),
        "editor_notes": select_visible_notes(settings.notes, index.race_paths, today),
    }
