"""The selection of one question per poll, race and match-up, as of a day.

A poll is determined by the version published first, so a later question or copy never changes it. Under the
same nominees, a run as of an earlier day therefore has exactly the later run's observations that were public
by then, and those of its superseded private polls that were not yet replaced.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from forecast.arrays import Booleans
from forecast.config.election import Nominee
from forecast.config.settings import Preset
from forecast.elections.contests import SIDES, Contest
from forecast.elections.nominees import Matchup, get_matchup
from forecast.elections.states import NATION
from forecast.polls.columns import (
    Table,
    argsort_rows,
    factorize_rows,
    find_repeated_rows,
    reduce_dates,
    take_rows,
    zip_columns,
)
from forecast.polls.contests import AMBIGUOUS_SEAT, INVALID_SHARES, NO_SUCH_RACE, assign_contests
from forecast.polls.ledger import Ledger
from forecast.polls.loading import PollData
from forecast.polls.matchups import (
    MISSPELT_NOMINEE,
    OTHER_MATCHUP,
    PAIRING_COLUMNS,
    SWAPPED_CANDIDATES,
    check_nominee_spelling,
    find_matchup_violation,
    get_predecessor_period,
    unify_candidate_names,
)
from forecast.polls.observations import build_ledger_table, build_observations, order_questions
from forecast.polls.parsing.dates import NO_DATE
from forecast.polls.reasons import DropReasons
from forecast.polls.swaps import find_swapped_rows
from forecast.polls.validation import NOT_TWO_SIDED

PRESIDENT = "president"
"""The `contest` of all presidential rows, which share their nominees."""
PUBLIC_COPY_EXISTS = "duplicate: a public source has this poll"

_SUSPECT_REASONS = (
    AMBIGUOUS_SEAT,
    INVALID_SHARES,
    NO_SUCH_RACE,
    NOT_TWO_SIDED,
    MISSPELT_NOMINEE,
    SWAPPED_CANDIDATES,
)


def select_polls(
    poll_data: PollData,
    nominees: Sequence[Nominee],
    preset: Preset,
    as_of: dt.date,
    contests: Sequence[Contest] = (),
) -> Ledger:
    """Build the ledger of `as_of`, under that day's presidential `nominees` and those of the `contests`."""
    rows = _assign_races(poll_data.table, contests, as_of)
    nominees_by_contest = {PRESIDENT: nominees} | {contest.key: contest.nominees for contest in contests}
    matchups = {key: get_matchup(listed, as_of) for key, listed in nominees_by_contest.items()}
    is_valid, is_later = rows["fault"] == "", rows["published"] > np.datetime64(as_of)
    is_embargoed = (is_later & (is_valid | rows["published_known"])) | rows["has_invalid_publication"]
    rows["is_public"] = ~(rows["private"] | is_embargoed)
    is_presidential = is_valid & ~is_later & (rows["contest"] == PRESIDENT)
    presidential = take_rows(rows, is_presidential, ["dem_candidate", "rep_candidate", "is_public"])
    notes = check_nominee_spelling(presidential, matchups[PRESIDENT])

    reasons = DropReasons(rows["fault"])
    names = _screen_candidates(rows, reasons, matchups, poll_data, ~is_later)
    _screen_unnamed_rows(rows, reasons, matchups, nominees_by_contest)
    if preset == "linzer":
        reasons.drop_rows(rows["unit"] == NATION, "a national poll, which the linzer preset leaves out")
        is_likely_voters = rows["population"].isin(["lv", ""])
        reasons.drop_rows(~is_likely_voters, "not of likely voters, which the linzer preset requires")
    reasons.drop_rows(is_later, "published after the as-of date")

    # Public and private copies of a poll are selected separately, so that no public row reveals a private one.
    poll = factorize_rows([rows["survey"], rows["race"]])
    replacement_dates = _find_replacement_dates(rows, poll, reasons)
    rows["copy"], rows["superseded_on"] = 2 * poll + rows["private"], replacement_dates
    is_replaced = ~np.isnat(replacement_dates) & reasons.is_eligible
    reasons.drop_rows(replacement_dates <= rows["published"], PUBLIC_COPY_EXISTS)
    selected = _select_questions(rows, names, matchups, reasons)
    final_reasons = reasons.column.replace_where(is_replaced, PUBLIC_COPY_EXISTS)

    selection = order_questions(rows, names, selected, weigh_overlap=preset != "linzer")
    is_superseded = is_replaced[selection.question_rows]
    current = selection.filter_questions(~is_superseded)
    superseded = selection.filter_questions(is_superseded)
    nomination_days = {key: matchup.start_date for key, matchup in matchups.items()}
    return Ledger(
        as_of,
        build_table=partial(build_ledger_table, rows, final_reasons, current),
        observations=build_observations(rows, names, current, nomination_days),
        superseded=build_observations(rows, names, superseded, nomination_days, ("superseded_on",)),
        is_public=rows["is_public"],
        is_suspect=final_reasons.map_to_array(lambda reason: reason.startswith(_SUSPECT_REASONS)),
        notes=notes,
    )


def _assign_races(rows: Table, contests: Sequence[Contest], as_of: dt.date) -> Table:
    """Add `contest`, `key`, `row` and the columns of `assign_contests`."""
    rows = rows | assign_contests(rows, contests, as_of)
    race = rows["race"]
    return rows | {
        "contest": race.replace_where(rows["office"] == PRESIDENT, PRESIDENT),
        "key": race.replace_where(race == "", rows["unit"]).to_strings()
        + ":"
        + rows["survey_key"].to_strings(),
        "row": np.arange(len(race)),
    }


def _screen_candidates(
    rows: Table,
    reasons: DropReasons,
    matchups: Mapping[str, Matchup],
    poll_data: PollData,
    is_published: Booleans,
) -> Table:
    """Drop rows by their candidates. Return the two name columns with one spelling per person."""
    pairings = zip_columns(*(rows[name] for name in PAIRING_COLUMNS))
    is_valid, is_private = reasons.is_eligible, rows["private"]
    violations = pairings.map_values(
        lambda pairing: find_matchup_violation(
            pairing, matchups.get(pairing[1], Matchup()), poll_data.ineligible
        )
    )
    reasons.drop_rows(violations != "", violations)
    # Where both nominees are known, they settle each name's party. Only public rows are evidence for public ones.
    is_open = is_valid & ~rows["contest"].isin(
        [key for key, matchup in matchups.items() if matchup.start_date]
    )
    for is_checked, is_evidence in ((~is_private, is_open & ~is_private), (is_private, is_open)):
        if (is_checked & is_open).any():
            is_swapped = find_swapped_rows(pairings, rows["published"], is_evidence)
            reasons.drop_rows(is_checked & is_swapped, SWAPPED_CANDIDATES)
    order = argsort_rows([is_private, rows["published"], rows["preference"]])
    return unify_candidate_names(pairings, pairings[order[(is_valid & is_published)[order]]].list_unique())


def _screen_unnamed_rows(
    rows: Table,
    reasons: DropReasons,
    matchups: Mapping[str, Matchup],
    nominees_by_contest: Mapping[str, Sequence[Nominee]],
) -> None:
    """Drop rows that name nobody for a side and ended while that side had an earlier nominee."""
    for contest, matchup in matchups.items():
        for side, nominee in zip(SIDES, (matchup.dem, matchup.rep), strict=True):
            if period := get_predecessor_period(nominee, nominees_by_contest[contest]):
                start, end = map(np.datetime64, period)
                reasons.drop_rows(
                    (rows["contest"] == contest)
                    & (rows[f"{side}_candidate"] == "")
                    & (rows["end_date"] >= start)
                    & (rows["end_date"] < end),
                    f"{OTHER_MATCHUP}: it names nobody, and dates from an earlier nominee",
                )


def _find_replacement_dates(rows: Table, poll: np.ndarray, reasons: DropReasons) -> np.ndarray:
    """Return, for each private row, the first day on which its poll has an eligible public row, or NaT."""
    is_private = rows["private"]
    if not is_private.any():
        return np.full(len(poll), NO_DATE)
    return np.where(
        is_private, reduce_dates(np.fmin, rows["published"], reasons.is_eligible & ~is_private, poll), NO_DATE
    )


def _select_questions(
    rows: Table, names: Table, matchups: Mapping[str, Matchup], reasons: DropReasons
) -> np.ndarray:
    """Drop all but the preferred question of each copy and match-up. Return the rest's indices, best first."""
    # A first round with all of a party's candidates is preferred to a hypothetical head-to-head.
    order = argsort_rows([rows["copy"], rows["precedence"], ~rows["is_summed"], rows["preference"]])
    order = order[reasons.is_eligible[order]]
    # Only a copy with several questions has any to drop.
    compared = order[np.bincount(rows["copy"][order])[rows["copy"][order]] > 1]
    copy = rows["copy"][compared]

    def differs_from_best(name: str) -> Booleans:
        codes = factorize_rows([rows[name][compared]])
        return codes != codes[np.searchsorted(copy, copy)]

    # Once a side has a nominee, a row that names nobody is the same match-up as one that names the nominee.
    pairing = [copy]
    for side in SIDES:
        has_nominee = rows["contest"].isin(
            [key for key, matchup in matchups.items() if getattr(matchup, side)]
        )
        pairing.append(names[f"{side}_candidate"].replace_where(has_nominee, "")[compared])
    figures = [rows[name][compared] for name in ("dem", "rep", "sample_size", "population")]
    rules = {
        "duplicate: an earlier copy or another source's counts": differs_from_best("order"),
        "duplicate: it repeats another row": find_repeated_rows([*pairing, *figures]),
        "same poll: a version published earlier counts": differs_from_best("published"),
        "same poll: a population closer to the electorate counts": differs_from_best("population"),
        "same poll: another question counts": find_repeated_rows(pairing)
        | differs_from_best("truth_probability")
        | differs_from_best("is_summed"),
    }
    for reason, is_dropped in rules.items():
        reasons.drop_indices(compared[is_dropped], reason)
    return order[reasons.is_eligible[order]]
