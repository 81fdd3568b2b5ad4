"""What is written: downloads, links, the feed and the preview."""

import csv
import gzip
import io
import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from forecast.config.site import SiteSettings
from forecast.elections.states import PLACE_NAMES, UNIT_TABLE
from forecast.reports import downloads, schema
from forecast.reports.formatting import format_chance, round_to_percent
from forecast.website.build import build_site_files
from tests.website.support import FORMULA, extract_text, replace_document_fields, replace_report_parts

UNITS = list(UNIT_TABLE.index)
ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture(params=["replay_site", "empty_site", "edge_case_site"])
def any_site(request):
    return request.getfixturevalue(request.param)


def test_s5_every_link_is_relative_and_resolves(any_site):
    pages = {
        path.relative_to(any_site.directory).as_posix(): path for path in any_site.directory.rglob("*.html")
    }
    assert {f"states/{code}/index.html" for code in PLACE_NAMES} < set(pages)
    targets = {
        urljoin(f"/sub/{name}", unescape(link))
        for name in pages
        for link in set(re.findall(r'<[^<>]* (?:href|src|data-draws)="([^"]*)"', any_site.read_text(name)))
    }
    for target in map(urlsplit, targets):
        if target.scheme not in ("http", "https"):
            assert target.path.startswith("/sub/")
            assert (any_site.directory / target.path.removeprefix("/sub/")).is_file(), target
            if target.fragment and "=" not in target.fragment:
                assert f'id="{target.fragment}"' in any_site.read_text(target.path.removeprefix("/sub/"))


def test_the_json_meets_the_published_schema(edge_case_site):
    published = json.loads(edge_case_site.read_text("data/schema.json"))
    jsonschema.validate(json.loads(edge_case_site.read_text("data/forecast.json")), published)
    for name, model in {
        "history": "HistoryFile",
        "states/PA": "PlaceFile",
        "backtest": "TrackRecord",
    }.items():
        part = {"$ref": f"#/$defs/{model}", "$defs": published["$defs"]}
        jsonschema.Draft202012Validator(part).validate(
            json.loads(edge_case_site.read_text(f"data/{name}.json"))
        )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"cycle": 2028}, published)


def test_the_manuals_examples_run(empty_site, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text()
    (tmp_path / "_site").symlink_to(empty_site.directory)
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"(?s)```python\n(.*?)```", manual):
        exec(example, {})
    *printed, without_florida = map(float, capsys.readouterr().out.split())
    assert printed == pytest.approx([empty_site.forecast.units["PA"].p_dem] * 2 + [empty_site.result.p_dem])
    assert without_florida < empty_site.result.p_dem


def test_every_file_is_listed_and_every_column_explained(any_site):
    data = any_site.directory / "data"
    listed = re.findall(
        r'<th scope="row"><a href="../data/([^"]+)"', any_site.read_text("downloads/index.html")
    )
    assert {path.name for path in data.iterdir() if path.is_file()} == set(listed) - {"states/US.json"}
    dictionary = pd.read_csv(data / "columns.csv")
    assert dictionary.loc[dictionary["meaning"].isna(), "column"].tolist() == []
    for path in set(data.glob("*.csv")) - {data / "columns.csv"}:
        assert (
            list(pd.read_csv(path, nrows=0))
            == dictionary.loc[dictionary["file"] == path.name, "column"].tolist()
        )


def test_the_csv_tables_hold_the_jsons_figures(replay_site):
    data, forecast = replay_site.directory / "data", replay_site.forecast
    units = pd.read_csv(data / "units.csv", index_col="unit")
    assert list(units)[:4] == ["name", "ev", "p_dem", "dem_share_mean"]
    assert units["dem_share_q10"].to_dict() == pytest.approx(
        {c: u.dem_share.q10 for c, u in forecast.units.items()}
    )
    assert pd.read_csv(data / "history.csv")["p_dem"].iloc[-1] == pytest.approx(forecast.national.p_dem)
    paths = pd.read_csv(data / "paths.csv").query("unit == 'PA'")
    assert paths["dem_share_q50"].tolist() == pytest.approx(replay_site.report.places["PA"].path.q50)
    assert paths["date"].iloc[-1] == "2016-11-08"
    assert len(pd.read_csv(data / "polls.csv")) == 4208


def test_s1_the_published_draws_give_the_headline_and_the_histogram(replay_site):
    draws = pd.read_csv(replay_site.directory / "data/draws.csv.gz")
    assert list(draws) == UNITS
    np.testing.assert_allclose(draws, replay_site.result.draws[UNITS], atol=1.001e-4)
    votes = (draws > 0.5) @ replay_site.result.units["ev"]
    assert (votes >= 270).mean() == pytest.approx(replay_site.result.p_dem, abs=1e-6)
    np.testing.assert_allclose(
        np.bincount(votes.astype(int), minlength=539) / len(votes),
        replay_site.forecast.ev_histogram,
        atol=1e-6,
    )


def test_s1_a_range_that_crosses_270_beside_a_high_chance_is_explained(empty_site):
    votes = schema.Summary(mean=330, q025=262, q10=285, q50=330, q90=375, q975=400)
    national = empty_site.forecast.national.model_copy(
        update={"p_dem": 0.96, "p_rep": 0.04, "p_tie": 0, "dem_ev": votes}
    )
    text = extract_text(
        build_site_files(replace_document_fields(empty_site.report, national=national), SiteSettings())[
            "index.html"
        ]
    )
    assert "the Democrat wins 96 in 100 simulations" in text
    assert "gets 262 to 400. That range dips below 270 because the Democrat falls short in 4 in 100." in text


def test_s2_nothing_is_certain_and_a_linzer_run_says_it_is_overconfident(empty_site):
    national = empty_site.forecast.national.model_copy(update={"p_dem": 0.0003, "p_rep": 0.9997, "p_tie": 0})
    history = empty_site.report.history
    today = history.days[-1].model_copy(update=national.model_dump(include={"p_dem", "p_rep", "p_tie"}))
    report = replace_report_parts(empty_site.report, history=history.model_copy(update={"days": [today]}))
    files = build_site_files(
        replace_document_fields(report, national=national, preset="linzer"), SiteSettings()
    )
    for name, content in files.items():
        if name.endswith((".html", ".xml")):
            assert not re.search(r"(?<![\d.])(0|100) in 100", extract_text(content)), name
            is_average = name.startswith("averages/")  # A polling average does not come from the model.
            assert ("Overconfident" in extract_text(content)) != is_average, name
    for name in ("index.html", "embed/index.html", "feed.xml"):
        assert "Republican wins more than 99 in 100" in extract_text(files[name])


def test_the_method_page_gives_stans_diagnostics(empty_site):
    stan = schema.Diagnostics(
        chains=4, draws=4000, r_hat=1.0042, ess_bulk=2345, ess_tail=1987, divergences=0, tree_depth_hits=0
    )
    files = build_site_files(
        replace_document_fields(empty_site.report, engine="stan", diagnostics=stan, movement=None),
        SiteSettings(),
    )
    assert "R-hat1.004 Effective sample size, bulk2,345" in extract_text(files["method/index.html"])


def test_beyond_the_limit_the_first_draws_are_published_and_the_page_says_so(empty_site, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_PUBLISHED_DRAWS", 2_000)
    files = build_site_files(empty_site.report, SiteSettings())
    assert len(gzip.decompress(files["data/draws.csv.gz"]).splitlines()) == 2_001
    assert "uses the first 2,000 of the 10,000 simulations" in extract_text(files["index.html"])


def test_the_same_report_gives_the_same_bytes(empty_site):
    first, second = (build_site_files(empty_site.report, SiteSettings()) for _ in range(2))
    assert first == second
    assert first["data/draws.csv.gz"][4:8] == bytes(4)  # The header's time.


def test_no_csv_cell_is_a_formula(edge_case_site):
    assert f"'{FORMULA}" in edge_case_site.read_text("data/polls.csv")
    assert f"'{FORMULA}" in edge_case_site.read_text("data/pollsters.csv")
    for path in (edge_case_site.directory / "data").glob("*.csv"):
        cells = (cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row)
        assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)], path.name


def test_the_feed_and_preview_work_with_or_without_an_address(replay_site, edge_case_site):
    (entry,) = ElementTree.fromstring(replay_site.read_text("feed.xml")).findall("entry", ATOM)
    assert format_chance(replay_site.result.p_dem) in entry.findtext("title", namespaces=ATOM)
    assert entry.find("link", ATOM).get("href") == "index.html"
    assert 'og:image" content="../assets/preview.png' in replay_site.read_text("method/index.html")
    assert (
        'og:image" content="https://example.org/votes/assets/cards/states-PA.png'
        in edge_case_site.read_text("states/PA/index.html")
    )


@pytest.mark.parametrize(
    ("path", "code"), [("", None), ("states/TX/", "TX"), ("states/NY/", "NY"), ("states/OH/", "OH")]
)
def test_a_pages_share_card_shows_its_own_chance(replay_site, path, code):
    html = replay_site.read_text(f"{path}index.html")
    p_dem = replay_site.forecast.units[code].p_dem if code else replay_site.result.p_dem
    card_path = re.search(r'og:image" content="([^?]+)', html)[1]
    with Image.open(replay_site.directory / path / card_path) as image:
        assert image.size == (1200, 630)
        dots = image.convert("RGB")
    colours = [dots.getpixel((87 + 43 * column, 325 + 43 * row)) for column in range(25) for row in range(4)]
    assert colours.count((0x1F, 0x66, 0xB3)) == min(max(round_to_percent(p_dem), 1), 99)
    description = re.search(r'og:description" content="([^"]+)', html)[1]
    assert format_chance(max(p_dem, 1 - p_dem) if code else p_dem) in description
    assert description.startswith(PLACE_NAMES[code] if code else "Hillary Clinton")


def test_the_front_page_is_under_250_kb(replay_site):
    page = replay_site.read_text("index.html")
    loaded = re.findall(r'<(?:script defer src|link rel="(?:stylesheet|icon)" href)="([^?"]+)', page)
    names = ["index.html", "assets/vendor/sans.woff2", "assets/vendor/serif.woff2", *loaded]
    assert "assets/vendor/d3.js" in names
    assert sum(len(gzip.compress((replay_site.directory / name).read_bytes(), 6)) for name in names) < 250_000
