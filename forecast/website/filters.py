"""The Jinja filters."""

from collections.abc import Iterable, Mapping

from forecast.reports import formatting
from forecast.website.ledger import format_matchup
from forecast.website.office_charts import list_office_days, list_office_marks, list_race_days
from forecast.website.poll_table import render_poll_rows


def list_other_races(race_keys: Iterable[str], key: str) -> list[str]:
    """Return the keys of the other statewide races in the state of the race `key`."""
    state, _, suffix = key.partition("-")
    excluded = (key, state) if suffix.isdigit() else (key,)
    in_state = (other for other in race_keys if other.partition("-")[0] == state)
    return [other for other in in_state if other not in excluded and not other[3:].isdigit()]


def format_race_claim(p_dem: float, who: Mapping[str, formatting.CandidateName]) -> str:
    """Return the opening of a sentence on a race that cannot be tied."""
    claim = formatting.format_claim(formatting.Odds(p_dem, 1 - p_dem), formatting.select_names(who, "full"))
    return formatting.capitalize_first(claim)


FILTERS = frozendict(
    between=formatting.format_margin_range,
    candidate_names=formatting.build_candidate_names,
    chance=formatting.format_chance,
    claim=format_race_claim,
    count=formatting.format_count,
    day=formatting.format_date,
    dots=formatting.allocate_dots,
    lead=formatting.format_lead,
    margin=formatting.format_margin,
    matchup=format_matchup,
    odds=formatting.format_odds,
    office_days=list_office_days,
    office_marks=list_office_marks,
    opening=formatting.capitalize_first,
    other_races=list_other_races,
    points=formatting.convert_to_margin,
    poll_rows=render_poll_rows,
    possessive=formatting.format_possessive,
    power=formatting.format_voter_power,
    race_days=list_race_days,
    rating=formatting.classify_rating,
    revision=formatting.describe_revision,
    short_day=formatting.format_short_date,
    side=formatting.get_leading_party,
    signed=formatting.format_signed,
    surname=formatting.extract_surname,
    toss_up=formatting.is_toss_up,
    votes=formatting.get_party_votes,
    web_address=formatting.sanitize_url,
    weight=formatting.format_poll_weight,
)
"""Publishers' templates use these names, so they must not change."""
