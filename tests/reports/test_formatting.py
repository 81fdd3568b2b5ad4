"""Figures as they are formatted for readers."""

from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast.reports.formatting import (
    Odds,
    allocate_dots,
    build_candidate_names,
    extract_surname,
    format_chance,
    format_claim,
    format_headline,
    format_margin,
    format_margin_range,
    format_poll_weight,
    format_signed,
    get_party_votes,
    sanitize_url,
)
from forecast.reports.schema import Candidates, Summary


@pytest.mark.parametrize(
    ("probability", "text"),
    [
        (0, "less than 1"),
        (0.0049, "less than 1"),
        (0.714, "71"),
        (0.9949, "99"),
        (0.9997, "more than 99"),
        (1, "more than 99"),
    ],
)
def test_s2_chances_are_natural_frequencies(probability, text):
    assert format_chance(probability) == f"{text} in 100"


def test_the_weight_on_polls_stays_a_part_of_the_whole():
    assert [format_poll_weight(value) for value in (-0.001, 0.837, 1.04)] == ["0%", "84%", "100%"]


def test_margins_name_the_leader():
    assert [format_margin(share) for share in (0.52, 0.4981, 0.50002)] == [
        "D\u00a0+4.0",
        "R\u00a0+0.4",
        "Even",
    ]
    assert format_margin_range(0.51, 0.53).split() == ["D", "+2.0", "to", "D", "+6.0"]
    assert format_margin_range(0.49, 0.53).split() == ["D", "+6.0", "to", "R", "+2.0"]
    assert [format_signed(change) for change in (1.26, -0.3, -0.01)] == ["+1.3", "−0.3", "0.0"]


def test_the_republicans_votes_mirror_the_democrats():
    dem = Summary(mean=300, q025=200, q10=250, q50=301, q90=340, q975=400)
    assert get_party_votes(dem, "dem") == dem
    assert get_party_votes(dem, "rep") == Summary(mean=238, q025=138, q10=198, q50=237, q90=288, q975=338)


@given(st.floats(0, 1), st.floats(0, 0.05))
def test_the_dots_are_a_hundred_and_match_the_headline(split, tie):
    outcome = SimpleNamespace(p_dem=split * (1 - tie), p_rep=(1 - split) * (1 - tie))
    counts = Counter(allocate_dots(outcome))
    assert counts.total() == 100
    for party, chance in (("dem", outcome.p_dem), ("rep", outcome.p_rep)):
        assert 1 <= counts[party] <= 99
        assert abs(counts[party] - 100 * chance) <= 1


@pytest.mark.parametrize(
    ("dem", "rep", "labels"),
    [
        ("Hillary Clinton", "Donald Trump Jr.", ["Clinton", "Trump Jr."]),
        ("Kamala Harris", "Nikki Haley", ["Harris", "Haley"]),
        ("Chris Van Hollen", "Ron DeSantis", ["Van Hollen", "DeSantis"]),
        ("Alexandria Ocasio-Cortez", None, ["Ocasio-Cortez", "Republican"]),
        ("Catherine Cortez Masto", "Mehmet Oz", ["Cortez Masto", "Oz"]),
        ("Joseph R. Biden Jr.", "Donald Trump", ["Biden", "Trump"]),
        ("Ted Kennedy", "John Kennedy", ["Ted Kennedy", "John Kennedy"]),
        ("Democrat A", "Vance", ["Democrat A", "Vance"]),
    ],
)
def test_candidates_go_by_surname_where_that_is_clear(dem, rep, labels):
    assert [name.label for name in build_candidate_names(Candidates(dem=dem, rep=rep)).values()] == labels


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " javascript:x//https://a.b", "data:text/html,x", "//a.b", None]
)
def test_only_web_addresses_are_linked(url):
    assert sanitize_url(url) == ""
    assert sanitize_url("HTTPS://example.org/a") == "HTTPS://example.org/a"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Donald Trump, Jr.", "Trump Jr."),
        ("Trump Jr.", "Trump Jr."),
        ("Robert F. Kennedy Jr.", "Kennedy"),
        ("Joe Manchin, III", "Manchin"),
        ("Angus S. King Jr.", "King"),
        ("Van Taylor", "Taylor"),
    ],
)
def test_a_suffix_stays_only_where_the_surname_denotes_the_parent(name, expected):
    assert extract_surname(name) == expected


@pytest.mark.parametrize(
    ("p_dem", "p_rep", "expected"),
    [
        (0.498, 0.496, "A toss-up: the Democrat and the Republican each win 50 in 100 simulations"),
        (0.4, 0.594, "A toss-up: the Republican wins 59 in 100 simulations"),
        (0.595, 0.4, "The Democrat wins 60 in 100 simulations"),
    ],
)
def test_a_headline_is_a_toss_up_below_the_maps_lowest_rating(p_dem, p_rep, expected):
    assert format_headline(Odds(p_dem, p_rep), build_candidate_names(None)) == expected


def test_a_claim_opens_with_its_subject():
    names = {"dem": "Democrats", "rep": "Republicans"}
    claims = [format_claim(Odds(p, 1 - p), names, subject="The Senate", verb="win") for p in (0.55, 0.2)]
    assert claims == [
        "The Senate is a toss-up: Democrats win 55 in 100 simulations",
        "The Senate: Republicans win 80 in 100 simulations",
    ]
