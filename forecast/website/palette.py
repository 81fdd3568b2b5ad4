"""The light and dark themes, derived from the publisher's colours so that text always has enough contrast."""

import json

lazy from coloraide import Color

from forecast.resources import get_resource_directory

type Theme = dict[str, str]
"""Hex colours by role. `on-x` is the colour of text on a background of `x`."""

MIN_CONTRAST = 4.6
"""Slightly above the 4.5 that WCAG 2 requires of text."""
NEUTRALS = {
    "light": {"paper": "#fdfcfa", "wash": "#f3f1ec", "rule": "#dddad2", "faint": "#8b8d90", "muted": "#5b5e63",
              "ink": "#1c1e21", "even": "#dedad0", "notice": "#fbf0cf"},
    "dark": {"paper": "#15171a", "wash": "#22252a", "rule": "#363a41", "faint": "#7d828a", "muted": "#a9adb4",
             "ink": "#eceae6", "even": "#4b4d50", "notice": "#3d3417"},
}  # fmt: skip
SHADE_PROPORTIONS = {"light": (0.26, 0.56, 0.94), "dark": (0.34, 0.62, 0.96)}
"""The proportion of a party's colour in the fill of a lean, a likely and a very likely place."""


def build_themes(dem_colour: str, rep_colour: str, accent_colour: str | None) -> dict[str, Theme]:
    """Return the themes by name.

    Importing ColorAide takes 0.1 s, so data/themes.json caches `compute_themes` for the default colours.
    """
    cached = json.loads((get_resource_directory("data") / "themes.json").read_bytes())
    colours = [dem_colour, rep_colour, accent_colour]
    return (
        cached["themes"]
        if cached["colours"] == colours
        else compute_themes(dem_colour, rep_colour, accent_colour)
    )


def compute_themes(dem_colour: str, rep_colour: str, accent_colour: str | None) -> dict[str, Theme]:
    themes = {name: dict(neutrals) for name, neutrals in NEUTRALS.items()}
    for name, theme in themes.items():
        for party, colour in (("dem", dem_colour), ("rep", rep_colour)):
            theme[party] = _ensure_contrast(colour, theme["wash"])
            for strength, proportion in enumerate(SHADE_PROPORTIONS[name], start=1):
                theme[f"{party}{strength}"] = _mix_colours(theme["paper"], theme[party], proportion)
        theme["accent"] = _ensure_contrast(accent_colour or theme["ink"], theme["wash"])
        fill_roles = [role for role in theme if role.startswith(("dem", "rep", "even", "accent"))]
        theme |= {f"on-{role}": _select_text_colour(theme[role]) for role in fill_roles}
    return themes


def _mix_colours(start: str, end: str, proportion: float) -> str:
    return Color(start).mix(end, proportion, space="srgb").to_string(hex=True)


def _select_text_colour(background: str) -> str:
    return max(("#000000", "#ffffff"), key=Color(background).contrast)


def _ensure_contrast(colour: str, background: str) -> str:
    """Mix `colour` with black or white, in steps of 2%, until it has `MIN_CONTRAST` against `background`."""
    target = _select_text_colour(background)
    candidates = (_mix_colours(colour, target, step / 50) for step in range(51))
    return next(mixed for mixed in candidates if Color(mixed).contrast(background) >= MIN_CONTRAST)
