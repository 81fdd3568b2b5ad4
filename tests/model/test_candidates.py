"""Match-ups before the parties have nominees."""

import datetime as dt
from itertools import pairwise

import numpy as np
import pytest

from forecast.analysis.matchups import compute_matchups
from forecast.analysis.replay import start_replay
from forecast.core import compute_forecast
from tests.support.inputs import build_inputs, load_history, make_plain_table

AS_OF = dt.date(2028, 3, 1)
DEMOCRATS = ["Democrat Alder", "Democrat Cedar", "Democrat Elm", "Democrat Fir"]


def fit_polls(shifts=None, democrats=DEMOCRATS, poll_count=8, **options):
    """Fit polls of the nation and of Kentucky. `shifts` gives points of share by (candidate, place)."""
    rows = [
        (
            place,
            f"Firm {n}",
            AS_OF - dt.timedelta(2 + 3 * n),
            share,
            92 - share,
            {"dem_candidate": name, "rep_candidate": "Republican Birch"},
        )
        for n in range(poll_count)
        for place, base in (("US", 46), ("KY", 33))
        for name in democrats
        for share in [base + 0.92 * (shifts or {}).get((name, place), 0)]
    ]
    fit = compute_forecast(build_inputs(make_plain_table(rows), cycle=2028, as_of=AS_OF, **options))
    return fit, {matchup.dem: matchup.summary for matchup in compute_matchups(fit)}


def get_share(summary, place):
    return 100 * summary.place_share[summary.races.get_index(place)]


def test_a_governor_who_is_strong_at_home_moves_only_their_own_matchup_there():
    (before, _), (after, pairs) = fit_polls(), fit_polls({(DEMOCRATS[0], "KY"): 10})
    assert get_share(pairs[DEMOCRATS[0]], "KY") > get_share(pairs[DEMOCRATS[1]], "KY") + 3
    assert get_share(pairs[DEMOCRATS[0]], "OH") == pytest.approx(
        get_share(pairs[DEMOCRATS[1]], "OH"), abs=1.5
    )
    assert get_share(after.summary, "US") == pytest.approx(get_share(before.summary, "US"), abs=0.15)


def test_a_weak_celebrity_moves_their_own_matchup_and_not_the_forecast():
    shifts = {(DEMOCRATS[0], "US"): -10, (DEMOCRATS[0], "KY"): -10}
    (before, _), (after, pairs) = fit_polls(), fit_polls(shifts)
    full_effect = 10 * before.compute_poll_weight()[-1]
    assert get_share(pairs[DEMOCRATS[1]], "US") - get_share(pairs[DEMOCRATS[0]], "US") == pytest.approx(
        full_effect, rel=0.25
    )
    # Averaging the four match-ups would move the forecast by a quarter of the full effect.
    assert 0 <= get_share(before.summary, "US") - get_share(after.summary, "US") < full_effect / 15


def test_a_pair_with_fewer_polls_is_shrunk_further():
    def compute_gap(poll_count):
        fit, pairs = fit_polls({(DEMOCRATS[0], "US"): 2, (DEMOCRATS[0], "KY"): 2}, poll_count=poll_count)
        return (
            get_share(pairs[DEMOCRATS[0]], "US") - get_share(pairs[DEMOCRATS[1]], "US")
        ) / fit.compute_poll_weight()[-1]

    assert 0 < compute_gap(1) < 0.9 * compute_gap(12) < 2


def test_further_matchups_in_a_poll_add_no_sample():
    one, four = (fit_polls(democrats=names, poll_count=1)[0] for names in (DEMOCRATS[:1], DEMOCRATS))
    assert four.spec.polls.variance[:2] == pytest.approx(one.spec.polls.variance)
    assert not four.spec.loadings[four.spec.polls.place[2:]].any()


def test_the_forecast_is_wider_until_there_are_nominees():
    nominees = [
        {"party": "dem", "name": DEMOCRATS[0], "date": AS_OF},
        {"party": "rep", "name": "Republican Birch", "date": AS_OF},
    ]
    unknown, named = (
        fit_polls(democrats=DEMOCRATS[:1], **options)[0] for options in ({}, {"nominees": nominees})
    )
    assert unknown.draws.get_shares("US").std() > 1.01 * named.draws.get_shares("US").std()
    assert [matchup.summary for matchup in compute_matchups(named)] == [named.summary]


def test_naming_the_nominees_of_2024_moves_no_day_by_over_five_in_100(mirror):
    days = start_replay(*load_history(cycle=2024, as_of="2024-03-23"))()
    chances = [summary.p_dem for day, summary in days.items() if day >= dt.date(2024, 2, 27)]
    assert len(chances) == 25
    assert np.abs([later - earlier for earlier, later in pairwise(chances)]).max() < 0.05
