"""Editor's notes: selection by date, and their text as HTML."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from forecast.config.site import NOTE_LINK, EditorNote


@dataclass(frozen=True)
class VisibleNote:
    date: dt.date
    title: str
    html: Markup
    path: str
    """The page that shows the note."""
    key: str
    """Unique among the notes, and unchanged by an edit of the text: the date, the race and an ordinal."""


def select_visible_notes(
    notes: Sequence[EditorNote], race_paths: Mapping[str, str], today: dt.date
) -> list[VisibleNote]:
    """Return the notes dated up to `today`, newest first. One whose race has no page goes on the front page."""
    visible: list[VisibleNote] = []
    for index, note in enumerate(notes):
        if note.date <= today:
            ordinal = sum((other.date, other.race) == (note.date, note.race) for other in notes[: index + 1])
            path = race_paths.get(note.race or "", "index.html")
            key = "-".join(map(str, filter(None, ("note", note.date, note.race, ordinal))))
            visible.append(VisibleNote(note.date, note.title, render_note_text(note.text), path, key))
    return sorted(visible, key=lambda note: note.date, reverse=True)


def render_note_text(text: str) -> Markup:
    """Return escaped paragraphs, in which each `[text](address)` is a link."""
    paragraphs = []
    for paragraph in filter(str.strip, text.replace("\r\n", "\n").split("\n\n")):
        parts = NOTE_LINK.split(paragraph.strip())
        links = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
        linked = Markup().join(Markup('<a href="{1}">{0}</a>{2}').format(*link) for link in links)
        paragraphs.append(Markup("<p>{}{}</p>").format(parts[0], linked))
    return Markup("\n").join(paragraphs)
