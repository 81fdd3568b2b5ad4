"""The Atom feed, and revisions."""

import datetime as dt
import uuid
from xml.etree import ElementTree

from forecast.config.site import SiteSettings
from forecast.reports import schema
from forecast.website.build import build_site_files
from tests.website.support import MARKUP, extract_text, reduce_report, replace_report_parts


def read_entries(feed, field):
    return [entry.findtext(f"{{*}}{field}") for entry in ElementTree.fromstring(feed).iterfind("{*}entry")]


def test_the_feed_has_an_entry_for_each_published_night_and_each_note(edge_case_site):
    feed = edge_case_site.read_text("feed.xml")
    dates = [timestamp[:10] for timestamp in read_entries(feed, "updated")]
    assert dates == ["2028-09-10", "2028-09-02", "2028-09-01", "2028-09-09"]
    assert len(set(read_entries(feed, "id"))) == 4
    root = ElementTree.fromstring(feed)
    assert root.findtext("{*}author/{*}name") == MARKUP
    assert root.find("{*}link[@rel='self']").get("href") == "https://example.org/votes/feed.xml"
    assert ["Unskewed polls" in summary for summary in read_entries(feed, "summary")[:3]] == [
        True,
        False,
        False,
    ]
    assert '<a href="https://example.org/a">Read on</a>' in read_entries(feed, "content")[3]
    assert "<img" not in read_entries(feed, "content")[3]


def test_ids_are_those_of_the_first_night_whatever_the_address_and_title(edge_case_site):
    first_feed_id = uuid.uuid5(uuid.NAMESPACE_URL, "Two Seventy#2028")
    expected = [uuid.uuid5(first_feed_id, date).urn for date in ("2028-09-10", "2028-09-02", "2028-09-01")]
    assert read_entries(edge_case_site.read_text("feed.xml"), "id")[:3] == expected


def test_s8_an_old_entry_keeps_its_labels_and_a_revision_shows_both_figures(empty_site):
    history = empty_site.report.history
    revision = schema.Revision(
        made_at="2027-01-02T10:17:00Z",
        p_dem=0.19,
        p_rep=0.8,
        dem_ev=200,
        dem_share=0.48,
        cause="a corrected poll",
    )
    today = history.days[-1]
    days = [
        today.model_copy(update={"date": dt.date(2027, 1, 1), "labels": ["Prior only"]}),
        today.model_copy(
            update={"revisions": [revision], "made_at": dt.datetime(2027, 1, 2, 20, 5, tzinfo=dt.UTC)}
        ),
    ]
    report = replace_report_parts(
        reduce_report(empty_site.report), history=history.model_copy(update={"days": days})
    )
    files = build_site_files(report, SiteSettings())
    sentence = (
        "At 5:17 a.m. ET, the Democrat had 19 in 100, the Republican had 80 in 100. "
        "Why it was replaced: a corrected poll."
    )
    assert sentence in extract_text(files["index.html"])
    latest_summary, old_summary = read_entries(files["feed.xml"], "summary")
    assert sentence in latest_summary
    assert old_summary.endswith("Prior only.")
    assert read_entries(files["feed.xml"], "title")[1].startswith("Jan 1, 2027: Before any polls")
    assert read_entries(files["feed.xml"], "updated")[0] == "2027-01-02T20:05:00Z"


def test_an_entry_states_the_model_change_of_its_day(empty_site):
    history = empty_site.report.history
    mark = schema.Mark(date=history.days[-1].date, kind="model", text="The model changed: a test")
    report = replace_report_parts(empty_site.report, history=history.model_copy(update={"marks": [mark]}))
    feed = build_site_files(report, SiteSettings())["feed.xml"].decode()
    assert "The model changed: a test." in read_entries(feed, "summary")[0]
