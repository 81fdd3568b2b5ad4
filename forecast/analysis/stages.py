"""Turns an earlier forecast's inputs into today's, one cause at a time."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from forecast.analysis.causes import Cause
from forecast.analysis.poll_changes import has_key, have_equal_values
from forecast.analysis.poll_history import truncate_contest
from forecast.elections.contests import Ballot
from forecast.elections.nominees import get_matchup
from forecast.indicators.economy import get_last_public_quarter
from forecast.inputs import ForecastInputs


def select_comparable_polls(then: ForecastInputs, now: ForecastInputs) -> pd.DataFrame:
    """Return the earlier polls. In a race with a new match-up, these are today's polls that were public then."""
    old, new = then.observations, now.observations
    earlier = {
        contest.key: get_matchup(contest.nominees, then.as_of).selection_key
        for contest in then.ballot.contests
    }
    unchanged = [
        c.key
        for c in now.ballot.contests
        if earlier.get(c.key) == get_matchup(c.nominees, now.as_of).selection_key
    ]
    if then.matchup.selection_key == now.matchup.selection_key:
        unchanged += now.geography.races.places
    is_kept = old["race"].isin(unchanged)
    replacements = new[~new["race"].isin(unchanged) & (new["published"] <= pd.Timestamp(then.as_of))]
    return (
        old
        if is_kept.all() and replacements.empty
        else pd.concat([old[is_kept], replacements], ignore_index=True)
    )


def iterate_stages(
    then: ForecastInputs, now: ForecastInputs, old_polls: pd.DataFrame
) -> Iterator[tuple[Cause, ForecastInputs]]:
    """Yield the inputs after each cause up to the new polls. A cause that changes nothing repeats the object."""
    now = now.with_settings(engine="kalman")
    is_same_ballot = then.races.contests == now.races.contests
    # A race that joins the run brings its earlier polls, as part of the change of model.
    observations = then.observations[then.observations["race"].isin(now.races.places)]
    if len(added := old_polls[~old_polls["race"].isin(then.races.places)]):
        observations = pd.concat([observations, added], ignore_index=True)
    inputs = replace(
        now,
        observations=observations,
        economy=then.economy[then.economy.index <= get_last_public_quarter(then.as_of)],
        indicators=then.indicators.loc[: pd.Timestamp(then.as_of)],
        ballot=then.ballot if is_same_ballot else now.ballot,
    )
    held_nominees = tuple(nominee for nominee in (then.matchup.dem, then.matchup.rep) if nominee)
    # A change of the prior's model, as in an upgrade, is a change of model. Its overrides are a change of prior.
    held_prior = then.settings.prior.model_copy(update={"model": now.settings.prior.model})
    inputs = inputs.with_settings(as_of=then.as_of, nominees=held_nominees, prior=held_prior)
    yield "model", inputs
    held_ballot = inputs.ballot.model_copy(
        update={"contests": tuple(truncate_contest(c, then.as_of) for c in inputs.ballot.contests)}
    )
    inputs = replace(inputs, ballot=held_ballot).with_settings(as_of=now.as_of)
    yield "time", inputs
    inputs = replace(inputs, economy=now.economy, indicators=now.indicators).with_settings(
        prior=now.settings.prior
    )
    yield "prior", inputs
    if then.matchup != now.matchup or old_polls is not then.observations or _has_new_facts(held_ballot, now):
        inputs = replace(now, observations=old_polls)
    yield "nominees", inputs
    kept = old_polls[has_key(old_polls, now.observations["key"])]
    if len(kept) < len(old_polls):
        inputs = replace(now, observations=kept)
    yield "removed_polls", inputs
    revised = now.observations[has_key(now.observations, old_polls["key"])]
    if not have_equal_values(revised, kept):
        inputs = replace(now, observations=revised)
    yield "revised_polls", inputs


def _has_new_facts(held_ballot: Ballot, now: ForecastInputs) -> bool:
    current = tuple(truncate_contest(contest, now.as_of) for contest in now.ballot.contests)
    return (held_ballot.contests, held_ballot.held_seats) != (current, now.ballot.held_seats)
