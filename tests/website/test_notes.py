"""Editor's notes."""

import pytest

from forecast.config.settings import load_settings
from forecast.config.site import SiteSettings
from forecast.errors import InputError
from forecast.website.build import build_site_files
from forecast.website.notes import render_note_text
from tests.website.support import reduce_report, travel_to

NOTES = [
    {"date": "2027-01-01", "text": "Front-page note."},
    {"date": "2027-01-02", "text": "National note.", "race": " us "},
    {"date": "2027-01-03", "text": "Embargoed note."},
    {"date": "2027-01-01", "text": "Senate note.", "race": "ga-s3"},
]


@pytest.mark.parametrize(
    ("today", "embargoed_paths"), [("2027-01-02", set()), ("2027-01-03", {"index.html", "feed.xml"})]
)
def test_a_note_appears_on_its_page_and_in_the_feed_from_its_date(empty_site, caplog, today, embargoed_paths):
    with travel_to(today):
        files = build_site_files(reduce_report(empty_site.report), SiteSettings(notes=NOTES))
    assert [
        {path for path, content in files.items() if note["text"].encode() in content} for note in NOTES
    ] == [
        {"index.html", "feed.xml"},
        {"states/US/index.html", "feed.xml"},
        embargoed_paths,
        {"index.html", "feed.xml"},
    ]
    assert ["GA-S3, which has no page" in message for message in caplog.messages] == [True]


def test_text_is_escaped_apart_from_its_links_and_paragraphs():
    text = 'A <b> & [x<y](https://example.org/a_(b)?c="1"&d), [sic].\r\n\r\n\r\nNext'
    assert render_note_text(text) == (
        '<p>A &lt;b&gt; &amp; <a href="https://example.org/a_(b)?c=&#34;1&#34;&amp;d">x&lt;y</a>, [sic].</p>\n'
        "<p>Next</p>"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "[a](javascript:alert(1))"}, "must start with https://"),
        ({"text": "[a](example.org)"}, "must start with https://"),
        ({"race": "Ohio"}, "give a key such as PA"),
        ({"date": "soon"}, "date"),
    ],
)
def test_an_invalid_note_is_refused_with_the_reason(fields, message):
    with pytest.raises(InputError, match=message):
        load_settings(site={"notes": [NOTES[0] | fields]})
