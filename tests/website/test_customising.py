"""A publisher's settings and templates."""

import itertools
import json
from dataclasses import replace

import pytest
from coloraide import Color
from hypothesis import given
from hypothesis import strategies as st

from forecast.config.settings import load_settings
from forecast.config.site import SiteSettings
from forecast.errors import InputError
from forecast.resources import get_resource_directory
from forecast.website.build import build_site_files, collect_pages, write_site
from forecast.website.palette import build_themes, compute_themes
from tests.website.support import reduce_report

COLOURS = st.binary(min_size=3, max_size=3).map(lambda channels: f"#{channels.hex()}")


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("dem_colour", " #0AF ", "#00aaff"),
        ("rep_colour", "AA2200", "#aa2200"),
        ("url", "https://Example.org/votes", "https://example.org/votes/"),
        ("url", " https://example.org/votes/index.html", "https://example.org/votes/"),
    ],
)
def test_settings_are_normalized(key, value, expected):
    assert getattr(SiteSettings(**{key: value}), key) == expected


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("dem_colour", "red;} body{display:none", "in hex"),
        ("dem_colour", "#c8372d", "the same"),
        ("url", "example.org/votes", "whole address"),
        ("url", "javascript:alert(1)", "whole address"),
        ("url", "https://me:secret@example.org/", "no password"),
        ("title", " ", "at least 1 character"),
        ("dem_color", "#00f", "did you mean 'dem_colour'"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(key, value, message):
    with pytest.raises(InputError, match=message):
        load_settings(site={key: value})


@given(st.lists(COLOURS, min_size=3, max_size=3, unique=True), st.sampled_from(["light", "dark"]))
def test_text_has_contrast_whatever_the_colours(colours, name):
    theme = build_themes(*colours)[name]
    pairs = [
        *itertools.product(("dem", "rep", "accent", "ink", "muted"), ("paper", "wash")),
        *((role, role.removeprefix("on-")) for role in theme if role.startswith("on-")),
    ]
    assert min(Color(theme[text]).contrast(theme[background]) for text, background in pairs) >= 4.5


def test_the_cached_default_themes_equal_the_computed_ones():
    defaults = SiteSettings()
    colours = [defaults.dem_colour, defaults.rep_colour, defaults.accent_colour]
    cached = json.loads((get_resource_directory("data") / "themes.json").read_bytes())
    assert cached == {"colours": colours, "themes": compute_themes(*colours)}


def test_a_template_can_be_replaced_or_extended(empty_site, tmp_path, caplog):
    (tmp_path / "front").mkdir()
    (tmp_path / "front/map.html").write_text("<p>No map of {{ forecast.cycle }}</p>")
    (tmp_path / "base.html").write_text(
        '{% extends "default/base.html" %}{% block footer %}<footer>© {{ site.byline }}</footer>{% endblock %}',
        encoding="utf-8-sig",
    )
    (tmp_path / "indx.html").write_text("")
    files = build_site_files(empty_site.report, SiteSettings(templates=tmp_path, byline="A & B"))
    assert b"No map of 2028" in files["index.html"]
    assert files["states/OH/index.html"].startswith(b"<!doctype html>")
    assert "<footer>© A &amp; B</footer>" in files["states/OH/index.html"].decode()
    assert ["indx.html" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"fine\n{% if %}", r"index\.html, line 2: TemplateSyntaxError"),
        (b"\n\n{{ forecast.winner }}", r"index\.html, line 3: .*winner"),
        (b"{{ 1 / 0 }}", "line 1: ZeroDivisionError"),
        (b'{% include "absent.html" %}', "line 1: .*absent.html"),
        (b'{% extends "index.html" %}', "default/NAME"),
        ("é".encode("cp1252"), "not saved as UTF-8"),
    ],
)
def test_a_broken_template_is_named(empty_site, tmp_path, source, message):
    (tmp_path / "index.html").write_bytes(source)
    with pytest.raises(InputError, match=message):
        build_site_files(reduce_report(empty_site.report), SiteSettings(templates=tmp_path))


def test_empty_templates_remove_sections_without_breaking_scripts(open_page, empty_site, tmp_path):
    bundled = get_resource_directory("templates")
    front_templates = {
        page.front_template for page in collect_pages(empty_site.report) if page.front_template
    }
    for name in {path.relative_to(bundled).as_posix() for path in bundled.glob("front/*")} | front_templates:
        if name != "front/headline.html":
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).touch()
    write_site(build_site_files(empty_site.report, SiteSettings(templates=tmp_path)), tmp_path / "out")
    page = open_page(replace(empty_site, directory=tmp_path / "out"), "index.html", from_disk=True)
    assert (page.locator("h1").count(), page.locator("section").count()) == (1, 0)


def test_a_missing_template_directory_is_named(empty_site, tmp_path):
    with pytest.raises(InputError, match=r"no directory .*absent"):
        build_site_files(empty_site.report, SiteSettings(templates=tmp_path / "absent"))


def write_templates_directory(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def test_images_and_static_files_are_published_and_nothing_else(empty_site, tmp_path, caplog):
    published = {
        "logo.svg": b"<svg/>",
        "img/desk.JPG": b"\xff\xd8",
        "static/CNAME": b"example.org",
        "static/assets/icon.svg": b"<svg>own</svg>",
    }
    write_templates_directory(
        tmp_path, published | {"draft.txt": b"secret", ".git/a.png": b"secret", "static/.env": b"secret"}
    )
    files = build_site_files(reduce_report(empty_site.report), SiteSettings(templates=tmp_path))
    assert {name: files[name.removeprefix("static/")] for name in published} == published
    assert b"secret" not in files.values()
    assert b'<img src="../../logo.svg" alt="">Two Seventy' in files["states/US/index.html"]
    assert ["draft.txt" in message for message in caplog.messages] == [True]


def test_the_logo_setting_selects_an_image(empty_site, tmp_path):
    write_templates_directory(tmp_path, {"static/our mark.png": b"png", "logo.svg": b"<svg/>"})
    files = build_site_files(
        reduce_report(empty_site.report), SiteSettings(templates=tmp_path, logo="our mark.png")
    )
    assert b'<img src="our%20mark.png"' in files["index.html"]


@pytest.mark.parametrize(
    ("logo", "static_name", "message"),
    [
        ("absent.png", "a.txt", "no image 'absent.png'"),
        (None, "data/forecast.json", "would replace a generated file"),
    ],
)
def test_a_missing_logo_and_a_colliding_static_file_are_refused(
    empty_site, tmp_path, logo, static_name, message
):
    write_templates_directory(tmp_path, {f"static/{static_name}": b""})
    with pytest.raises(InputError, match=message):
        build_site_files(reduce_report(empty_site.report), SiteSettings(templates=tmp_path, logo=logo))
