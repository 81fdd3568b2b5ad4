"""Which party holds the presidency, for how long, and whether earlier nominees run again."""

from dataclasses import dataclass
from itertools import takewhile

import pandas as pd

from forecast.config.election import Nominee
from forecast.elections.nominees import Matchup, get_final_matchup
from forecast.elections.results import count_dem_electoral_votes, load_results_before
from forecast.elections.states import ELECTORAL_MAJORITY

RENOMINATION_PROBABILITY = 0.8
"""The probability that a president who may run again becomes the nominee. It is set, not fitted."""


@dataclass(frozen=True)
class Incumbency:
    """The facts about the presidency that are known on the first day of a cycle."""

    party_sign: int
    """+1 for a Democratic president, -1 for a Republican (Fair's I)."""
    term_count: int
    """The party's consecutive terms, the current one included."""
    term_limited: bool
    previous_matchup: Matchup

    @property
    def duration(self) -> float:
        """Fair's DUR."""
        return self.party_sign * (0.5 + self.term_count / 4) if self.term_count > 1 else 0

    def get_running_probability(self, matchup: Matchup) -> float:
        """Return the probability that the president is the nominee, given the nominees named so far."""
        if nominee := _get_nominee(matchup, self.party_sign):
            return float(nominee.incumbent)
        return 0.0 if self.term_limited else RENOMINATION_PROBABILITY

    def is_president_named(self, matchup: Matchup) -> bool:
        return self.get_running_probability(matchup) == 1

    def is_open_race(self, matchup: Matchup) -> bool:
        """Return whether no nominee of the previous election is named or expected to run again."""
        previous = self.previous_matchup
        return not (
            self.get_running_probability(matchup) > 0
            or _is_same_person(matchup.dem, previous.dem)
            or _is_same_person(matchup.rep, previous.rep)
        )


def load_incumbency(cycle: int, fair_table: pd.DataFrame) -> Incumbency:
    """Derive the incumbency from earlier results. `fair_table` supplies the winners before 1976."""
    electoral_votes = count_dem_electoral_votes(load_results_before(cycle))
    winner_signs = {year - 4: int(sign) for year, sign in fair_table["I"].loc[:cycle].items()} | {  # type: ignore[operator]
        year: 1 if votes >= ELECTORAL_MAJORITY else -1 for year, votes in electoral_votes.items()
    }
    party_sign = winner_signs[cycle - 4]
    winners = [_get_nominee(get_final_matchup(year), winner_signs[year]) for year in electoral_votes.index]
    return Incumbency(
        party_sign=party_sign,
        term_count=len(list(takewhile(party_sign.__eq__, reversed(winner_signs.values())))),
        term_limited=bool(fair_table.loc[cycle - 4, "DPER"] == party_sign)
        or any(winner and winners[-1] and winner.name == winners[-1].name for winner in winners[:-1]),
        previous_matchup=get_final_matchup(cycle - 4),
    )


def _get_nominee(matchup: Matchup, party_sign: int) -> Nominee | None:
    return matchup.dem if party_sign == 1 else matchup.rep


def _is_same_person(nominee: Nominee | None, previous: Nominee | None) -> bool:
    """Compare names, allowing a surname alone or a middle name: `Harris` and `Kamala D. Harris` match."""
    if not (nominee and previous):
        return False
    words = nominee.name.casefold().split()
    previous_words = previous.name.casefold().split()
    return words[-1] == previous_words[-1] and (len(words) == 1 or words[0] == previous_words[0])
