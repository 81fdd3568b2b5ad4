"""The assignment of Senate and governor questions to races, and of their answers to the two sides."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from forecast.arrays import Booleans
from forecast.config.races import CONTEST_OFFICES, Side
from forecast.elections.contests import SIDES, Candidate, Contest
from forecast.errors import InputError
from forecast.polls.candidates import is_same_person
from forecast.polls.columns import EncodedColumn, Table
from forecast.polls.validation import NOT_TWO_SIDED, are_shares_valid

MULTI_CANDIDATE_RULES = frozenset({"jungle", "ranked_choice"})
"""The rules under which a party can have several candidates in November. Their shares are summed."""

NO_SUCH_RACE = "no such race on the ballot"
AMBIGUOUS_SEAT = "the state has two Senate races, and the row does not say which"
INVALID_SHARES = "a missing or impossible share"
UNCONTESTED = "only one party can win this race"
EARLIER_ROUND = "not a general-election question: jungle primary"

_INPUT_COLUMNS = (
    "office", "unit", "senate_class", "is_special", "fault", "is_all_party_round", "answers", "dem_candidate",
    "rep_candidate", "dem", "rep", "corrected_dem", "corrected_rep",
)  # fmt: skip


class _Assignment(NamedTuple):
    """The result for one race and list of answers."""

    contest: Contest | None
    reason: str = ""
    indices: tuple[tuple[int, ...], ...] = ()
    """For each side, the indices of the answers whose shares are summed."""
    names: tuple[str, ...] = ()


def assign_contests(rows: Table, contests: Sequence[Contest], as_of: dt.date) -> Table:
    """Return `race`, `race_id`, `fault`, `is_summed`, the shares and the candidates, for the rows of all offices.

    `race` is a presidential row's unit, else the contest's key, or "" if that is unknown.
    """
    by_state: dict[tuple[str, str], list[Contest]] = defaultdict(list)
    for listed in contests:
        by_state[listed.office, listed.state].append(listed)
    nominees = {contest.key: contest.get_nominees(as_of) for contest in contests}

    @cache
    def assign_question(
        office: str, unit: str, senate_class: int, is_special: bool, answers: tuple[tuple[str, str], ...]
    ) -> _Assignment:
        matches = _match_contests(by_state[office, unit], senate_class, is_special, answers, nominees)
        if len(matches) != 1:
            return _Assignment(None, AMBIGUOUS_SEAT if matches else NO_SUCH_RACE)
        if matches[0].get_fixed_winner(as_of):
            return _Assignment(matches[0], UNCONTESTED)
        return _assign_sides(matches[0], nominees[matches[0].key], answers)

    is_contest = rows["office"].isin(CONTEST_OFFICES)
    _check_corrected_seats(rows, by_state)
    records = []
    for *race, fault, is_all_party_round, answers, dem_name, rep_name, dem, rep, new_dem, new_rep in zip(
        *(rows[name][is_contest].tolist() for name in _INPUT_COLUMNS), strict=True
    ):
        answers = answers or ((dem_name, "dem", dem), (rep_name, "rep", rep))
        contest, reason, indices, side_names = assign_question(*race, tuple(answer[:2] for answer in answers))
        if contest and is_all_party_round and contest.rule != "jungle":
            reason = EARLIER_ROUND
        if indices:
            dem, rep = (
                round(sum(answers[index][2] for index in side), 10) if math.isnan(corrected) else corrected
                for side, corrected in zip(indices, (new_dem, new_rep), strict=True)
            )
            dem_name, rep_name = side_names
            reason = reason or ("" if are_shares_valid(dem, rep) else INVALID_SHARES)
        ids = (contest.key, contest.id) if contest else ("", "")
        records.append((*ids, fault or reason, dem_name, rep_name, dem, rep, sum(map(len, indices)) > 2))
    unit = rows["unit"].replace_where(rows["office"] != "president", "")
    columns = {"race": unit, "race_id": unit, "fault": rows["fault"]}
    columns |= {name: rows[name] for name in ("dem_candidate", "rep_candidate", "dem", "rep")}
    columns["is_summed"] = np.zeros(len(unit), bool)
    for name, cells in zip(list(columns), zip(*records, strict=True), strict=False):
        columns[name] = _replace_cells(columns[name], is_contest, list(cells))
    return columns


def _replace_cells(column: Any, mask: Booleans, cells: list[Any]) -> Any:
    """Return `column` with `cells` in the rows of `mask`."""
    indices = mask.cumsum() - 1
    if isinstance(column, EncodedColumn):
        return column.replace_where(mask, EncodedColumn.from_cells(cells)[indices])
    return np.where(mask, np.array(cells)[indices], column)


def _match_contests(
    contests: Sequence[Contest],
    senate_class: int,
    is_special: bool,
    answers: Sequence[tuple[str, str]],
    nominees: Mapping[str, Mapping[Side, Candidate]],
) -> Sequence[Contest]:
    """Narrow a state's races by class, else by the word "special", else by its nominees or holder."""
    if senate_class:
        return [contest for contest in contests if contest.id.endswith(f"-S{senate_class}")]
    if len(contests) < 2:
        return contests
    if is_special:
        return [contest for contest in contests if contest.special] or contests

    def has_named_candidate(contest: Contest) -> bool:
        people = [contest.holder, *(nominee.name for nominee in nominees[contest.key].values())]
        return any(
            name and person and is_same_person(name, person, contest.office)
            for name, _ in answers
            for person in people
        )

    return list(filter(has_named_candidate, contests)) or contests


def _assign_sides(
    contest: Contest, nominees: Mapping[Side, Candidate], answers: Sequence[tuple[str, str]]
) -> _Assignment:
    """Give each side its nominee's answer, whatever party the source codes, or else its party's answers."""
    nominee_indices = {
        side: index
        for side, nominee in nominees.items()
        # Of namesakes, the one coded with the side's party comes last, and so wins.
        for index, (name, _) in sorted(enumerate(answers), key=lambda item: item[1][1] == side)
        if name and is_same_person(name, nominee.name, contest.office)
    }
    indices, names = [], []
    for side in SIDES:
        lead = nominee_indices.get(side)
        others = [
            i for i, (_, party) in enumerate(answers) if party == side and i not in nominee_indices.values()
        ]
        if lead is not None and nominees[side].affiliation != side:
            others = []  # An independent's share does not include that of the party whose slot they take.
        selected = others if lead is None else [lead, *others]
        if not selected or (len(selected) > 1 and contest.rule not in MULTI_CANDIDATE_RULES):
            return _Assignment(contest, NOT_TWO_SIDED)
        indices.append(tuple(selected))
        is_unnamed_sum = len(selected) > 1 and side not in nominees
        names.append("" if is_unnamed_sum else answers[selected[0]][0])
    return _Assignment(contest, "", tuple(indices), tuple(names))


def _check_corrected_seats(rows: Table, by_state: Mapping[tuple[str, str], Sequence[Contest]]) -> None:
    """Refuse a correction that selects one of a state's two seats, if it matched a row that states no class."""
    for index in np.flatnonzero(rows["unverified_correction"] != ""):
        row = {name: column[index] for name, column in rows.items()}
        if len(by_state[row["office"], row["unit"]]) > 1:
            raise InputError(
                f"Row {row['unverified_correction']} of the corrections file selects one of {row['unit']}'s two "
                f"Senate races, but {row['source']} does not say which seat its rows are for. Select them by "
                "question_id instead."
            )
