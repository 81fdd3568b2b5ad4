"""The `[site]` settings."""

import datetime as dt
import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, HttpUrl, StringConstraints, model_validator

from forecast.config.section import LocalPath, Section

NOTE_LINK = re.compile(r"\[([^\[\]]+)\]\(((?:[^()\s]|\([^()\s]*\))+)\)")
"""`[text](address)`. The address may hold balanced parentheses."""


def _normalize_colour(colour: str) -> str:
    digits = colour.strip().lower().removeprefix("#")
    if len(digits) not in (3, 6) or set(digits) - set("0123456789abcdef"):
        raise ValueError(f"'{colour}' is not a colour; give one in hex, such as \"#1f66b3\"")
    return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))


def _normalize_site_url(address: str) -> str:
    try:
        url = HttpUrl(address)
    except ValueError:
        raise ValueError('give the whole address, such as "https://example.org/forecast/"') from None
    if url.username or url.password or url.query is not None or url.fragment is not None:
        raise ValueError("give the site's address alone, with no password and nothing after a ? or #")
    return str(url).removesuffix("index.html").rstrip("/") + "/"


def _validate_note_links(text: str) -> str:
    for _, address in NOTE_LINK.findall(text):
        if not address.lower().startswith(("https://", "http://", "mailto:")):
            raise ValueError(f"the link '{address}' must start with https://, http:// or mailto:")
    return text


def _normalize_race_key(race: str) -> str:
    key = race.strip().lower()
    if key in ("senate", "governor"):
        return key
    if not re.fullmatch(r"[a-z]{2}(-([1-3]|s[1-3]|g))?", key):
        raise ValueError(
            f"'{race}' is not a race; give a key such as PA, US, GA-S3, GA-G, senate or governor"
        )
    return key.upper()


Colour = Annotated[str, AfterValidator(_normalize_colour)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]


class EditorNote(Section):
    """A dated note from the publisher to readers."""

    date: dt.date
    """The note appears in no page or feed that is built before this day, in US Eastern time."""
    text: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000),
        AfterValidator(_validate_note_links),
    ]
    """Plain text. A blank line starts a paragraph, and `[text](https://...)` is a link."""
    title: Line = "Editor’s note"
    race: Annotated[str, AfterValidator(_normalize_race_key)] | None = None
    """The key of the race whose page shows the note. Default: the front page."""


class SiteSettings(Section):
    """The site's name, appearance and notes."""

    title: Line = "Two Seventy"
    """The site's name, in the masthead, the feed and the link preview."""
    byline: Line | None = None
    """The publisher's name."""
    url: Annotated[str, AfterValidator(_normalize_site_url)] | None = None
    """The site's public address. Pages work without it; it makes the feed's and the preview's links absolute."""
    dem_colour: Colour = "#1f66b3"
    """The Democrat's colour. Each theme darkens or lightens a colour until text in it has enough contrast."""
    rep_colour: Colour = "#c8372d"
    """The Republican's colour."""
    accent_colour: Colour | None = None
    """The colour of the masthead and of the selected control. Default: that of the text."""
    stale_after_days: int = Field(2, ge=1, le=60)
    """The age, by the reader's clock, at which the pages of a live forecast warn that it is old."""
    templates: LocalPath | None = None
    """A directory of templates that replace the bundled ones of the same name, and of static files."""
    logo: str | None = None
    """The masthead's image, as a path within `templates`. Default: `logo.svg` or `logo.png`, if it exists."""
    notes: tuple[EditorNote, ...] = ()

    @model_validator(mode="after")
    def _validate_colours_differ(self) -> Self:
        if self.dem_colour == self.rep_colour:
            raise ValueError("dem_colour and rep_colour are the same; give each party its own")
        return self
