"""What the pages say about the model must be true of the run."""

import datetime as dt
import re

import pandas as pd
import pytest

from forecast.config.site import SiteSettings
from forecast.reports import schema
from forecast.reports.formatting import format_margin
from forecast.website.build import build_site_files
from forecast.website.ledger import build_ledger_rows
from tests.website.support import extract_text, reduce_report, replace_document_fields

NOMINEES = schema.Candidates(dem="Democrat A", rep="Republican B")


def render_page_texts(site, *, weight, prior=None, **fields):
    """Return each page's text, for the run with 40 polls of total `weight`, Fair's prior at R +8, and `fields`."""
    forecast = site.forecast
    prior_fields = {"share": 0.46, "sd": 0.05, "model": "fair", "members": []} | (prior or {})
    report = replace_document_fields(
        site.report,
        polls=schema.PollCounts(used=40, dropped=0),
        national=forecast.national.model_copy(update={"poll_weight": weight}),
        fundamentals=forecast.fundamentals.model_copy(update=prior_fields),
        **fields,
    )
    files = build_site_files(reduce_report(report), SiteSettings())
    return {
        name.removesuffix("index.html"): extract_text(files[name]) for name in files if name.endswith("ml")
    }


def test_with_no_polls_the_headline_gives_the_blend_and_its_typical_error(empty_site):
    prior = empty_site.forecast.fundamentals
    margin = " ".join(format_margin(prior.share, 0).split()).replace("Even", "a tie")
    assert (
        "simulations These odds rest on how past elections went. The economy, the president’s approval and recent "
        f"results together point to {margin} in the popular vote. At this distance, that typically misses by about "
        f"{200 * prior.sd:.0f} points."
    ) in extract_text(empty_site.read_text("index.html"))


@pytest.mark.parametrize("path", ["method/index.html", "states/US/index.html"])
def test_each_member_of_the_prior_is_shown_beside_the_blend(empty_site, path):
    prior = empty_site.forecast.fundamentals
    table = empty_site.read_text(path).partition('id="prior-members"')[2].partition("</table>")[0]
    rows = [extract_text(row) for row in table.split("<tr")[2:]]
    assert len(rows) == len(prior.members) + 1 >= 4
    for row, estimate in zip(rows, [*prior.members, prior], strict=True):
        assert " ".join(format_margin(estimate.share).split()) in row
    for row, member in zip(rows, prior.members, strict=False):
        assert f"{member.weight:.0%}" in row
    assert "The blend" in rows[-1]


def test_overrides_are_labelled_on_every_page(empty_site):
    texts = render_page_texts(empty_site, weight=0.7, overrides=["The prior of Ohio is R +2."])
    assert [
        path for path, text in texts.items() if "Publisher’s settings" not in text and "averages" not in path
    ] == []
    assert "The prior of Ohio is R +2." in texts["states/US/"]


def test_notes_on_sources_appear_on_the_front_and_method_pages_only(empty_site):
    texts = render_page_texts(empty_site, weight=0.7, notes=["The feed was late."])
    assert {path for path, text in texts.items() if "The feed was late." in text} == {
        "",
        "method/",
        "feed.xml",
    }


def test_the_carryover_scenario_says_that_the_national_miss_is_left_out(replay_site):
    assert re.search(
        "State misses carried over [^.]*\\. The national miss is left out",
        extract_text(replay_site.read_text("index.html")),
    )


@pytest.mark.parametrize(
    ("weight", "fields", "claim"),
    [(0.13, {}, "mostly"), (0.49, {"candidates": NOMINEES}, "mostly"), (0.7, {}, "partly")],
)
def test_the_headline_says_how_far_it_rests_on_the_equation(empty_site, weight, fields, claim):
    texts = render_page_texts(empty_site, weight=weight, prior={"projected_quarters": 0}, **fields)
    assert (
        f"rest {claim} on an economic equation. Ray Fair’s equation puts the popular vote at R +8. "
        f"It typically misses that margin by about 10 points. Polls carry {100 * weight:.0f}% of the weight."
    ) in texts[""]
    for page in ("", "embed/", "feed.xml"):
        assert ("Polls count for little" in texts[page]) == (claim == "mostly")


def test_a_forecast_that_rests_on_polls_has_no_such_note(replay_site):
    assert 'id="basis"' not in replay_site.read_text("index.html")


def test_a_publishers_prior_is_not_put_down_to_the_economy(empty_site):
    texts = render_page_texts(empty_site, weight=0.1, prior={"overridden": True})
    assert "starting point. It puts the popular vote at R +8, give or take 10 points." in texts[""]
    assert not [page for page, text in texts.items() if "from the economy" in text]
    assert "Growth of GDP" not in texts["method/"]


def test_an_unpolled_state_says_that_its_polls_are_other_places(edge_case_site):
    texts = {
        code: extract_text(edge_case_site.read_text(f"states/{code}/index.html").encode())
        for code in ("PA", "WY")
    }
    weight = {code: f"{edge_case_site.forecast.units[code].poll_weight:.0%}" for code in texts}
    assert f"The polls carry {weight['PA']} of the weight" in texts["PA"]
    assert f"Polls of other places carry {weight['WY']} of the weight" in texts["WY"]


def test_a_linzer_run_claims_nothing_of_the_full_model(empty_site):
    texts = render_page_texts(empty_site, weight=0.7, preset="linzer")
    assert "The forecast takes it out" not in texts["pollsters/"]
    assert "count for less" not in texts["method/"]


def test_a_replays_ledger_opens_with_polls_that_were_public(replay_site):
    polls = replay_site.result.polls.iloc[:3].assign(
        pollster=["Old", "Unpublished", "New"],
        end_date=pd.to_datetime(["2016-06-01", "2016-06-30", "2016-06-29"]),
        published=pd.to_datetime(["2016-06-02", "2016-07-02", "2016-07-01"]),
    )
    assert [row.pollster for row in build_ledger_rows(polls, dt.date(2016, 7, 1))] == [
        "New",
        "Old",
        "Unpublished",
    ]


def test_a_dropped_row_may_lack_any_cell(replay_site):
    missing = {"end_date": pd.NaT, "published": pd.NaT, "dem": float("nan"), "sample_size": float("nan")}
    polls = replay_site.result.polls.iloc[:1].assign(
        status="dropped", reason="bad date", pollster="", **missing
    )
    (row,) = build_ledger_rows(polls.astype({"end_date": "M8[s]", "published": "M8[s]"}), dt.date(2016, 7, 1))
    assert (row.pollster, row.end_date, row.ended, row.shares[:2], row.detail) == (
        "No pollster",
        "",
        "",
        "?–",
        "bad date",
    )
