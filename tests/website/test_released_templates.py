"""A publisher's templates keep working. released_templates/ holds those of version 0.1.0, unchanged."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from forecast.config.site import SiteSettings
from forecast.website.build import build_site_files, write_site
from tests.website.support import PAGES, assert_rendered, extract_text, reduce_report, replace_document_fields

RELEASED_TEMPLATES = Path(__file__).parent / "released_templates"
NAMES = sorted(path.relative_to(RELEASED_TEMPLATES).as_posix() for path in RELEASED_TEMPLATES.rglob("*.*"))
FRAME_NAMES = ["base.html", "parts.html", "index.html"]


@pytest.mark.parametrize(
    "names", [NAMES, FRAME_NAMES, sorted(set(NAMES) - set(FRAME_NAMES))], ids=["all", "frame", "contents"]
)
def test_copies_of_the_released_templates_render_and_their_scripts_run(
    open_page, edge_case_site, tmp_path, caplog, names
):
    for name in names:
        (tmp_path / "templates" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(RELEASED_TEMPLATES / name, tmp_path / "templates" / name)
    write_site(
        build_site_files(edge_case_site.report, SiteSettings(templates=tmp_path / "templates")),
        tmp_path / "out",
    )
    assert not [
        message for message in caplog.messages if "no page uses" in message and "prior" not in message
    ]
    site = replace(edge_case_site, directory=tmp_path / "out")
    for path in PAGES:
        assert_rendered(open_page(site, f"{path}index.html", from_disk=True))
    page = open_page(site, "index.html#dem=PA", from_disk=True)
    expect(page.locator("#what-if-basis")).to_contain_text("that agree")
    page = open_page(site, "polls/index.html#q=OH", from_disk=True)
    expect(page.locator("#ledger-count")).to_have_text("Showing 1 of 1 row.")


@pytest.mark.parametrize("site_name", ["empty_site", "replay_site"])
def test_the_released_templates_render_a_replay_and_a_run_without_polls(request, site_name):
    site = request.getfixturevalue(site_name)
    files = build_site_files(reduce_report(site.report), SiteSettings(templates=RELEASED_TEMPLATES))
    assert f"{site.forecast.cycle} presidential forecast" in extract_text(files["index.html"])


def test_the_released_table_of_causes_names_private_polls(edge_case_site):
    movement = edge_case_site.forecast.movement
    step = movement.steps[0].model_copy(update={"cause": "private_polls", "p_dem": 0.01})
    movement = movement.model_copy(update={"steps": [*movement.steps, step]})
    report = replace_document_fields(reduce_report(edge_case_site.report), movement=movement)
    files = build_site_files(report, SiteSettings(templates=RELEASED_TEMPLATES))
    assert "Private polls +1.0" in extract_text(files["index.html"])


def test_the_documented_blocks_variables_and_filters_keep_their_names(replay_site, tmp_path):
    blocks = ("title", "head", "masthead", "footer")
    overrides = "".join(f"{{% block {name} %}}[{name}]{{% endblock %}}" for name in blocks)
    (tmp_path / "base.html").write_text('{% extends "default/base.html" %}' + overrides)
    (tmp_path / "embed.html").write_text('{% extends "base.html" %}{% block body %}[body]{% endblock %}')
    expressions = {
        "forecast.cycle": "2016",
        "history.days[-1].date|day": "November 8, 2016",
        "site.title": "Two Seventy",
        "root ~ path": "../../states/US/index.html",
        "headline[:20]": "Hillary Clinton wins",
        "labels[0].name ~ labels[0].text[:4]": "ReplayThis",
        "who.dem.full ~ who.rep.short ~ who.rep.label": "Hillary ClintonTrumpTrump",
        "favourite": "dem",
        "basis[-12:]": "past results",
        "mostly_prior ~ nominees_known": "FalseTrue",
        "place_names.PA ~ place.code": "PennsylvaniaUS",
        "0.714|chance": "71 in 100",
        "0.52|margin": "D +4.0",
        "1204|count('poll')": "1,204 polls",
    }
    content = "|".join(f"{{{{ {expression} }}}}" for expression in expressions)
    (tmp_path / "place.html").write_text(
        f'{{% extends "base.html" %}}{{% block content %}}{content}{{% endblock %}}'
    )
    files = build_site_files(reduce_report(replay_site.report), SiteSettings(templates=tmp_path))
    text = extract_text(files["states/US/index.html"])
    assert "|".join(expressions.values()) in text
    assert [name for name in blocks if f"[{name}]" not in text] == []
    assert b"[body]" in files["embed/index.html"]
