"""The election-night page in a browser."""

import datetime as dt

from tests.support.nightly import run_command, set_clock
from tests.website import support

ELECTION_DAY = dt.date(2028, 11, 7)


def test_the_live_page_maps_each_office_and_reloads_after_a_new_call(build_site, open_page, tmp_path):
    results = tmp_path / "results.csv"
    options = {"cycle": 2028, "office": "all", "polls": {"sources": []}, "simulations": 10_000}
    results.write_text("race,winner\nPA,dem\nGA-S3,rep\n")
    site = build_site(
        "live", lambda out: support.run_on_date(str(ELECTION_DAY), out=out, results=results, **options)
    )
    page = open_page(site, "live/index.html", width=390, has_touch=True)
    page.clock.install()
    page.reload()
    support.assert_rendered(page)
    support.assert_accessible(page)
    assert page.locator("#president-map a.dem3").all_text_contents() == ["PA "]
    assert page.locator("#senate-map a.rep3").all_text_contents() == ["GA "]
    assert page.locator("#senate-map .chips a").all_text_contents() == ["VT", "NH", "CT", "MD", "HI"]
    assert "251 more needed" in page.inner_text("#president .needs")

    results.write_text("race,winner\nPA,dem\nMI,dem\n")
    with set_clock(ELECTION_DAY, hour=23):
        assert run_command("run", "--results", results, "--out", site.directory) == 0
    page.clock.fast_forward(30_000)
    page.get_by_text("236 more needed").wait_for()
    assert page.locator("#senate-map a.rep3").count() == 0
