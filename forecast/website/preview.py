"""Link-preview images.

A site has one for each race, so they must be cheap: each is an indexed-colour image, which encodes several times
as fast as RGB, assembled from cached sprites of glyphs, words and dots. For antialiasing, the palette holds a
ramp from the background to each of `_ROLES`.
"""

import io
from collections.abc import Sequence
from functools import cache
from itertools import batched

from PIL import Image, ImageColor, ImageDraw, ImageFont

from forecast.reports.formatting import allocate_dots, format_chance
from forecast.resources import get_resource_directory
from forecast.website.pages import ShareCard
from forecast.website.palette import Theme

WIDTH, HEIGHT, MARGIN = 1200, 630, 70
_TEXT_WIDTH = WIDTH - 2 * MARGIN
_ROLES = ("ink", "muted", "faint", "accent", "dem", "rep")
_RAMP_LENGTH = 16
_DOT_PITCH, _DOT_SIZE, _DOT_ROW_COUNT = 43, 34, 4
_SUPERSAMPLING = 4


def render_card(card: ShareCard, title: str, footer: Sequence[str], theme: Theme) -> bytes:
    """Return a PNG of `card`, with the site's `title` above it and the phrases of `footer` below."""
    image = Image.new("L", (WIDTH, HEIGHT))
    image.paste(_get_ramp("accent")[-1], (0, 0, WIDTH, 12))
    _draw_text(image, f"{title} · {card.subject}", 88, "sans", 34, "muted")
    _draw_text(image, card.headline, 180, "serif", 52, "ink")
    for party, label, chance in (("dem", card.dem_label, card.p_dem), ("rep", card.rep_label, card.p_rep)):
        _draw_text(image, f"{label}: {format_chance(chance)}", 280, "sans", 42, party, _TEXT_WIDTH // 2 - 20)
    for index, outcomes in enumerate(batched(allocate_dots(card), _DOT_ROW_COUNT, strict=True)):
        image.paste(_render_dot_column(outcomes), (MARGIN + index * _DOT_PITCH, 308))
    _draw_text(image, " · ".join(footer), 560, "sans", 32, "muted")
    image.putpalette(_build_palette(theme["paper"], *(theme[role] for role in _ROLES)))
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=1)
    return stream.getvalue()


def _draw_text(
    image: Image.Image,
    text: str,
    baseline: int,
    face: str,
    size: int,
    role: str,
    max_width: int = _TEXT_WIDTH,
) -> None:
    """Draw one line, shrunk to fit `max_width`. The Republican's is right-aligned."""
    if (width := _measure_text(text, face, size)) > max_width:
        size = max(4, size * max_width // width // 4 * 4)  # Few distinct sizes keep the caches effective.
    x = WIDTH - MARGIN - _measure_text(text, face, size) if role == "rep" else MARGIN
    for word in text.split():
        sprite = _render_word(word, face, size, role)
        image.paste(sprite, (x, baseline - size))
        x += sprite.width


def _measure_text(text: str, face: str, size: int) -> int:
    return sum(_measure_word(word, face, size) for word in text.split())


@cache
def _measure_word(word: str, face: str, size: int) -> int:
    return round(sum(_render_glyph(character, face, size)[1] for character in f"{word} "))


@cache
def _render_word(word: str, face: str, size: int, role: str) -> Image.Image:
    """Return the palette indices of `word` and a space, with the baseline at y = `size`."""
    coverage, x = Image.new("L", (_measure_word(word, face, size), size * 4 // 3)), 1.0
    for character in word:
        glyph, advance = _render_glyph(character, face, size)
        coverage.paste(255, (round(x) - size // 4, 0), glyph)
        x += advance
    return _convert_to_indices(coverage, role)


@cache
def _render_glyph(character: str, face: str, size: int) -> tuple[Image.Image, float]:
    """Return the glyph's coverage, with its origin at (`size` // 4, `size`), and its advance in pixels."""
    font = _load_font(face, size)
    advance = font.getlength(character)
    coverage = Image.new("L", (round(advance) + size // 2, size * 4 // 3))
    ImageDraw.Draw(coverage).text((size // 4, size), character, 255, font, "ls")
    return coverage, advance


@cache
def _load_font(face: str, size: int) -> ImageFont.FreeTypeFont:
    path = get_resource_directory("site") / "vendor" / f"{face}.woff2"
    font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    if face == "sans":
        font.set_variation_by_axes([600])
    return font


@cache
def _render_dot_column(outcomes: tuple[str, ...]) -> Image.Image:
    image = Image.new("L", (_DOT_SIZE, len(outcomes) * _DOT_PITCH))
    for index, outcome in enumerate(outcomes):
        image.paste(_render_dot(outcome), (0, index * _DOT_PITCH))
    return image


@cache
def _render_dot(outcome: str) -> Image.Image:
    """Return the page's shape for `outcome`: a disc for `dem`, a square for `rep`, a ring for `tie`."""
    size = _DOT_SIZE * _SUPERSAMPLING
    coverage, box = Image.new("L", (size, size)), (0, 0, size - 1, size - 1)
    if outcome == "tie":
        ImageDraw.Draw(coverage).ellipse(box, outline=255, width=3 * _SUPERSAMPLING)
    else:
        ImageDraw.Draw(coverage).rounded_rectangle(box, size * (0.5 if outcome == "dem" else 0.18), 255)
    return _convert_to_indices(coverage.reduce(_SUPERSAMPLING), "faint" if outcome == "tie" else outcome)


def _convert_to_indices(coverage: Image.Image, role: str) -> Image.Image:
    return Image.frombytes("L", coverage.size, coverage.tobytes().translate(_get_ramp(role)))


@cache
def _get_ramp(role: str) -> bytes:
    """Return the palette index of `role` for each coverage from 0 to 255. Index 0 is the background."""
    steps = (coverage * _RAMP_LENGTH // 256 for coverage in range(256))
    return bytes(step and _ROLES.index(role) * _RAMP_LENGTH + step for step in steps)


@cache
def _build_palette(background: str, *colours: str) -> bytes:
    return bytes(
        round(start + (end - start) * step / (_RAMP_LENGTH - 1))
        for colour in colours
        for step in range(_RAMP_LENGTH)
        for start, end in zip(ImageColor.getrgb(background), ImageColor.getrgb(colour), strict=True)
    )
