"""The Senate and governor downloads and pages, in a presidential year and in a midterm."""

import datetime as dt
import json
import re
from urllib.parse import urldefrag

import jsonschema
import numpy as np
import pandas as pd
import pytest

from forecast.config.site import SiteSettings
from forecast.website.build import build_site_files
from tests.website import support

NOMINATION_DATE = "2026-12-01"
RACE_SETTINGS = [
    {"race": "MN-S1", "special": NOMINATION_DATE},
    {"race": "MN-S2", "special": NOMINATION_DATE},
    {
        "race": "UT-S3",
        "prior_share": 0.53,
        "candidates": [
            {"name": f"Candidate {support.MARKUP}", "party": "other", "side": "dem", "date": NOMINATION_DATE}
        ],
    },
    {
        "race": "ID-S3",
        "uncontested": NOMINATION_DATE,
        "candidates": [{"name": support.FORMULA, "party": "rep", "date": NOMINATION_DATE}],
    },
]


def build_polls(end_date, *races):
    """Return one plain-layout poll of each (office, race ID) in `races`."""
    constants = {"pollster": "Acme Research", "dem": 49, "rep": 45, "sample_size": 800}
    rows = [{"office": office, "race": race_id, "state": race_id[:2]} for office, race_id in races]
    return pd.DataFrame(rows).assign(start_date=end_date, end_date=end_date, **constants)


@pytest.fixture(scope="session")
def ballot_site(build_site):
    """2028, live, with every office, two specials in one state, an independent and an uncontested race."""
    polls = build_polls("2027-01-01", ("senate", "GA-S3"), ("governor", "NC"))
    options = {"cycle": 2028, "offices": "all", "races": RACE_SETTINGS, "polls": polls, "simulations": 10_000}
    return build_site("ballot", lambda out: support.run_on_date("2027-01-02", out=out, **options))


@pytest.fixture(scope="session")
def midterm_site(build_site):
    """A replay of the 2018 election."""
    polls = build_polls("2018-11-02", ("senate", "MS-S2"), ("governor", "GA"))
    options = {"cycle": 2018, "polls": polls, "simulations": 10_000}
    return build_site("midterm", lambda out: support.run_on_date("2027-01-02", out=out, **options))


@pytest.fixture(params=["ballot_site", "midterm_site"])
def site(request):
    return request.getfixturevalue(request.param)


def read_json(site, name):
    return json.loads(site.read_text(f"data/{name}.json"))


def read_csv(site, name):
    return pd.read_csv(site.directory / "data" / name)


def read_page_text(site, path):
    return support.extract_text(site.read_text(f"{path}index.html"))


@pytest.mark.parametrize("office", ["senate", "governor"])
def test_the_json_csv_and_draws_of_an_office_agree(site, office):
    races = pd.DataFrame(read_json(site, office)["races"]).T
    draws, table = read_csv(site, f"{office}-draws.csv.gz"), read_csv(site, f"{office}.csv")
    assert list(draws) == list(races.index) == table["race"].tolist()
    assert len(draws) == 10_000
    assert (draws > 0.5).mean().tolist() == pytest.approx(races["p_dem"].tolist(), abs=1e-6)
    assert draws.mean().tolist() == pytest.approx(table["dem_share_mean"].tolist(), abs=1e-4)
    assert (races["p_dem"] + races["p_rep"] + races["p_other"]).tolist() == pytest.approx([1] * len(races))
    latest = read_csv(site, f"{office}-history-races.csv").groupby("race").last()
    assert latest["p_dem_side"].tolist() == pytest.approx(races["p_dem_side"].tolist())


def test_control_and_joint_odds_can_be_recomputed_from_the_published_draws(ballot_site):
    senate, units = read_json(ballot_site, "senate"), read_json(ballot_site, "forecast")["units"]
    dem_ev = (read_csv(ballot_site, "draws.csv.gz") > 0.5) @ pd.Series({k: u["ev"] for k, u in units.items()})
    dem_seats = 38 + (read_csv(ballot_site, "senate-draws.csv.gz") > 0.5).sum(axis=1)
    other_seats = (read_csv(ballot_site, "senate-independent-draws.csv.gz") > 0.5).sum(axis=1)
    lead = dem_seats - (100 - dem_seats - other_seats)
    has_control = (lead > 0) | ((lead == 0) & (dem_ev >= 270))
    assert senate["held_seats"] == {"dem": 38, "rep": 26, "other": 0}
    assert senate["seat_histogram"] == pytest.approx(np.bincount(dem_seats, minlength=101) / 10_000)
    assert senate["control"] == pytest.approx({"p_dem": has_control.mean(), "p_rep": 1 - has_control.mean()})
    expected = (has_control & (dem_ev < 269)).mean()
    assert senate["joint_odds"]["rep_president_dem_senate"] == pytest.approx(expected)


def test_an_independent_is_no_democrat_and_an_uncontested_race_is_certain(ballot_site, midterm_site):
    races = read_json(ballot_site, "senate")["races"]
    independent, uncontested = races["UT-S3"], races["ID-S3"]
    assert (independent["p_dem"], independent["dem_share"]["q975"], independent["prior_share"]) == (0, 0, 0)
    assert independent["p_other"] == independent["p_dem_side"] > 0.5
    assert (uncontested["p_rep"], uncontested["dem_share"]["q975"]) == (1, 0)
    races = read_json(midterm_site, "senate")["races"]
    assert (races["CA-S1"]["p_dem"], races["CA-S1"]["dem_share"]["q025"]) == (1, 1)
    assert races["VT-S1"]["p_dem"] > 0.9
    assert races["VT-S1"]["p_other"] == 0


def test_the_files_match_the_schema_and_every_column_is_defined(site):
    definitions = read_json(site, "schema")["$defs"]
    for name, model in (("senate", "SenateFile"), ("governor", "GovernorFile"), ("governor/NH", "RaceFile")):
        jsonschema.validate(read_json(site, name), {"$ref": f"#/$defs/{model}", "$defs": definitions})
    assert read_csv(site, "columns.csv").query("meaning.isna()").empty


def test_a_live_run_publishes_no_result_even_if_the_tables_have_it():
    options = {"cycle": 2018, "polls": {"sources": []}, "simulations": 10_000}
    races = support.run_on_date("2018-11-01", **options)._report.offices["senate"].races
    assert [race.result for race in races.values()] == [None] * 35


def test_a_replay_shows_what_happened(midterm_site):
    assert "Democrats ended with 47 seats, and Republicans with 53." in read_page_text(midterm_site, "")
    assert "The Republican side won. The result was R +2.6." in read_page_text(midterm_site, "senate/TX-S1/")


def test_only_an_unpolled_race_is_labelled_fundamentals_only(ballot_site):
    assert "Fundamentals only." in read_page_text(ballot_site, "senate/AZ-S3/")
    assert "Public polls cover 1 of the 36 races" in read_page_text(ballot_site, "senate/")
    polled_text = read_page_text(ballot_site, "senate/GA-S3/")
    assert "Fundamentals only" not in polled_text
    assert "Acme Research" in polled_text


@pytest.mark.parametrize("path", ["", "senate/", "senate/MS-S2/"])
def test_an_official_roster_has_no_notice(midterm_site, path):
    assert "Unofficial roster" not in read_page_text(midterm_site, path)


@pytest.mark.parametrize("path", ["", "senate/", "senate/GA-S3/"])
def test_an_unofficial_roster_has_a_notice(ballot_site, path):
    assert "Unofficial roster" in read_page_text(ballot_site, path)


def test_the_senate_leads_a_midterms_front_page_and_feed(midterm_site):
    control = read_json(midterm_site, "senate")["control"]
    leader = "Democrats" if control["p_dem"] >= control["p_rep"] else "Republicans"
    expected = f"The Senate: {leader} win {int(100 * max(control.values()) + 0.5)} in 100 simulations"
    front_page = midterm_site.read_text("index.html")
    assert support.extract_text(re.search("<h1>.*</h1>", front_page)[0]) == expected
    assert 'id="governor"' in front_page
    assert expected in midterm_site.read_text("feed.xml")


def test_every_relative_link_has_a_target(site):
    missing = set()
    for page in site.directory.rglob("*.html"):
        for url in set(re.findall(r'(?:href|src)="([^":<]+)"', page.read_text())):
            if not (page.parent / urldefrag(url).url.partition("?")[0]).exists():
                missing.add((str(page.relative_to(site.directory)), url))
    assert not missing


def test_a_candidates_name_is_no_spreadsheet_formula(ballot_site):
    assert read_csv(ballot_site, "senate.csv").set_index("race").loc["ID-S3", "rep_candidate"] == "'=CMD()"


@pytest.mark.parametrize(
    ("site_name", "path", "width", "color_scheme"),
    [
        ("ballot_site", "", 320, "light"),
        ("ballot_site", "senate/", 1280, "dark"),
        ("ballot_site", "governor/", 320, "light"),
        ("ballot_site", "senate/UT-S3/", 320, "dark"),
        ("ballot_site", "senate/ID-S3/", 1280, "light"),
        ("midterm_site", "", 320, "light"),
        ("midterm_site", "senate/MS-S2/", 1280, "light"),
    ],
)
def test_a_page_renders_and_is_accessible(request, open_page, site_name, path, width, color_scheme):
    page = open_page(request.getfixturevalue(site_name), path, width=width, color_scheme=color_scheme)
    support.assert_rendered(page)
    support.assert_accessible(page)
    assert page.evaluate("window.injected") is None


def test_the_shared_pages_render_in_a_midterm(midterm_site, open_page):
    for path in support.PAGES:
        if path and not path.startswith("states/"):
            support.assert_rendered(open_page(midterm_site, path))


def test_the_map_links_to_both_races_of_a_state(midterm_site, open_page):
    page = open_page(midterm_site, "senate/")
    urls = page.locator("#map-chart a").evaluate_all(
        "links => links.map((link) => link.getAttribute('href'))"
    )
    assert {url.split("/")[-2] for url in urls} == set(read_json(midterm_site, "senate")["races"])


@pytest.mark.parametrize("shift", [0, -3, 4])
def test_the_senate_what_if_matches_the_draws(ballot_site, open_page, shift):
    """The shift also moves the presidency, and so the vice president's tiebreak."""
    draws, threshold = ballot_site.report.fit.draws, 0.5 - shift / 200
    wins = pd.DataFrame(threshold < draws.shares.T, columns=draws.races.places)
    wins = wins[wins["GA-S3"] & ~wins["NC-S3"]].assign(**{"ID-S3": False})
    races = wins[list(read_json(ballot_site, "senate")["races"])]
    lead = 38 + races.drop(columns="UT-S3").sum(axis=1) - 26 - (~races).sum(axis=1)
    dem_ev = wins[list(draws.races.units)] @ draws.electors
    expected = ((lead > 0) | ((lead == 0) & (dem_ev >= 270))).mean()
    page = open_page(ballot_site, f"senate/#dem=GA-S3&rep=NC-S3&shift={shift}")
    page.get_by_text(f"From the {len(wins):,} of 10,000 simulations").wait_for()
    assert page.inner_text("#what-if-odds [data-party=dem]") == str(int(100 * expected + 0.5))


def test_the_governor_what_if_counts_ties(midterm_site, open_page):
    wins = read_csv(midterm_site, "governor-draws.csv.gz") > 0.5
    win_counts = wins[wins["GA"]].sum(axis=1)
    page = open_page(midterm_site, "governor/")
    page.click("#picker [value=GA]")
    page.get_by_text(f"From the {len(win_counts):,} of 10,000 simulations").wait_for()
    expected = [str(int(100 * outcome.mean() + 0.5)) for outcome in (win_counts > 18, win_counts < 18)]
    assert page.locator("#what-if-odds [data-party]").all_inner_texts() == expected


def test_an_offices_history_is_described_by_its_own_days(ballot_site):
    report = support.reduce_report(ballot_site.report)
    today = report.history.days[-1]
    presidency_only = {"date": today.date - dt.timedelta(days=60), "offices": {}, "races": {}}
    days = [today.model_copy(update=presidency_only), today]
    report = support.replace_report_parts(report, history=report.history.model_copy(update={"days": days}))
    files = build_site_files(report, SiteSettings())
    for path in ("senate/index.html", "senate/GA-S3/index.html"):
        text = support.extract_text(files[path])
        assert "This is the first forecast." in text and "30 days" not in text
    assert "30 days" in support.extract_text(files["index.html"])


def test_an_overview_repeats_the_notes_on_sources(ballot_site):
    text = support.extract_text(ballot_site.read_text("senate/index.html"))
    assert ballot_site.forecast.notes and all(note in text for note in ballot_site.forecast.notes)
