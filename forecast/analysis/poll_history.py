"""The polls that counted on past days."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from forecast.config.election import Nominee
from forecast.config.settings import FitSettings
from forecast.elections.contests import Ballot, Contest
from forecast.elections.nominees import get_matchup, resolve_nominees
from forecast.inputs import ForecastInputs
from forecast.polls.loading import PollData
from forecast.polls.parsing.dates import NO_DATE
from forecast.polls.selection import select_polls


@dataclass(frozen=True)
class PollHistory:
    """Selects from every row that was read or, without those, from one day's observations."""

    settings: FitSettings
    ballot: Ballot
    source: PollData | pd.DataFrame

    @classmethod
    def from_poll_data(
        cls, poll_data: PollData, settings: FitSettings, ballot: Ballot | None = None
    ) -> PollHistory:
        return cls(settings, ballot or Ballot(), poll_data)

    @classmethod
    def from_inputs(cls, inputs: ForecastInputs) -> PollHistory:
        """Use one day's observations, which include no poll of an earlier match-up."""
        return cls(inputs.settings, inputs.ballot, inputs.observations)

    def select_observations(self, day: dt.date) -> pd.DataFrame:
        """Return the observations of `day`."""
        table = self.select_with_superseded(
            day, self.ballot.contests if is_ballot_known(self.ballot, day) else ()
        )
        return table[table["superseded_on"].isna()].drop(columns="superseded_on")

    def select_with_superseded(self, day: dt.date, contests: Sequence[Contest]) -> pd.DataFrame:
        """Return the observations of `day`, and the private polls replaced by then, which have `superseded_on`."""
        settings, nominees = self.settings, self._nominees
        if isinstance(self.source, PollData):
            ledger = select_polls(self.source, nominees, settings.preset, day, contests)
            return pd.concat([ledger.observations, ledger.superseded], ignore_index=True)
        assert settings.as_of
        final = {
            contest.key: get_matchup(contest.nominees, settings.as_of).selection_key
            for contest in self.ballot.contests
        }
        keys = [c.key for c in contests if get_matchup(c.nominees, day).selection_key == final[c.key]]
        is_current = self.source["race"].isin(keys)
        if self.has_presidential_polls(day):
            is_current |= self.source["office"] == "president"
        return self.source[is_current & (self.source["published"] <= pd.Timestamp(day))].assign(
            superseded_on=NO_DATE
        )

    def has_presidential_polls(self, day: dt.date) -> bool:
        """Return whether the source holds the polls of the presidential match-up of `day`."""
        if isinstance(self.source, PollData):
            return True
        assert self.settings.as_of
        return _has_same_matchup(self._nominees, day, self.settings.as_of)

    def find_ballot_start(self) -> dt.date | None:
        """Return the first day whose seats and contest polls the ballot and the source both hold."""
        dates = [self.ballot.start, self.ballot.last_caucus_change]
        if not isinstance(self.source, PollData):
            assert self.settings.as_of
            dates += [
                date for c in self.ballot.contests for date in _list_change_dates(c, self.settings.as_of)
            ]
        return max(filter(None, dates), default=None)

    @property
    def _nominees(self) -> Sequence[Nominee]:
        settings = self.settings
        return resolve_nominees(settings.cycle, settings.nominees) if settings.has_presidency else ()

    def select_contest_eras(self, day: dt.date) -> pd.DataFrame:
        """Return the contests' polls under each of their match-ups up to `day`.

        `era` numbers a contest's match-ups. A row counts from `valid_from`, and no longer from `valid_until`.
        """
        changes = {c.key: _list_change_dates(c, day) for c in self.ballot.contests}
        tables = []
        for era in range(max(map(len, changes.values())) + 1):
            starts = {key: [dt.date.min, *dates][min(era, len(dates))] for key, dates in changes.items()}
            contests = [truncate_contest(contest, starts[contest.key]) for contest in self.ballot.contests]
            table = self.select_with_superseded(day, contests)
            table = table[table["race"].isin([key for key, dates in changes.items() if era <= len(dates)])]
            bounds = {
                name: pd.to_datetime(
                    table["race"].map(
                        {key: dates[index] for key, dates in changes.items() if 0 <= index < len(dates)}
                    )
                )
                for name, index in (("valid_from", era - 1), ("valid_until", era))
            }
            tables.append(table.assign(era=era, **bounds))
        return pd.concat(tables, ignore_index=True)


def is_ballot_known(ballot: Ballot, day: dt.date) -> bool:
    return ballot.start is not None and day >= ballot.start


def build_inputs_for_day(inputs: ForecastInputs, poll_history: PollHistory, day: dt.date) -> ForecastInputs:
    """Return the inputs of a Kalman run with `day` as its as-of date."""
    ballot = inputs.ballot if is_ballot_known(inputs.ballot, day) else Ballot()
    return replace(
        inputs.with_settings(as_of=day, engine="kalman"),
        observations=poll_history.select_observations(day),
        ballot=ballot,
    )


def _has_same_matchup(nominees: Sequence[Nominee], day: dt.date, other_day: dt.date) -> bool:
    return get_matchup(nominees, day).selection_key == get_matchup(nominees, other_day).selection_key


def _list_change_dates(contest: Contest, until: dt.date) -> list[dt.date]:
    """Return the days on which other polls of the contest begin to count."""
    dates = {*(nominee.date for nominee in contest.nominees), contest.uncontested, contest.scheduled}
    return sorted(date for date in dates if date and date <= until)


def truncate_contest(contest: Contest, day: dt.date) -> Contest:
    """Return the contest as if nothing had happened in it after `day`."""
    nominees = tuple(nominee for nominee in contest.nominees if nominee.date <= day)
    uncontested = contest.uncontested if contest.uncontested and contest.uncontested <= day else None
    scheduled = dt.date.max if contest.scheduled and contest.scheduled > day else contest.scheduled
    retirement = contest.retirement if contest.retirement and contest.retirement <= day else None
    return contest.model_copy(
        update={
            "nominees": nominees,
            "retirement": retirement,
            "uncontested": uncontested,
            "scheduled": scheduled,
        }
    )
