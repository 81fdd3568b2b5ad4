"""The grouping of questions from all sources into surveys, with publication dates and an order of preference.

A survey is one firm's fieldwork in one place, for one office. Selection splits it into one poll per race.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forecast.arrays import Integers
from forecast.errors import InputError
from forecast.polls.columns import (
    EncodedColumn,
    Table,
    argsort_rows,
    build_frame,
    factorize_rows,
    find_repeated_rows,
    map_rows,
    rank_rows,
    reduce_dates,
    take_rows,
)
from forecast.polls.parsing.dates import NO_DATE, ONE_DAY
from forecast.polls.parsing.labels import POPULATIONS
from forecast.polls.pollsters import MAX_POLLSTERS, list_spelling_signatures, normalize_pollster

_DATES = ["start_date", "end_date"]
_FIGURES = ["sample_size", "dem", "rep"]
_DETAILS = ["moe", "mode", "partisan", "truth_probability", "url", "dem_candidate", "rep_candidate"]


def group_rows_into_surveys(rows: Table) -> Table:
    """Add `survey` (a number), `survey_key`, `published_known`, `precedence` and `preference`; fill `published`.

    `precedence` ranks rows by publication date, source and population, and `preference` breaks its ties.
    Neither depends on the order of the input rows.
    """
    groups = unify_group_spellings(
        rows["pollster_group"], [rows["private"], rows["end_date"], rows["pollster_group"]]
    )
    rows, is_valid = rows | {"pollster_group": groups}, rows["fault"] == ""
    _check_pollster_count(groups[is_valid])
    place = factorize_rows([rows["office"], rows["unit"]])
    survey = rank_rows([groups, *(rows[name] for name in _DATES), place])
    valid = take_rows(rows | {"place": place, "series": factorize_rows([place, groups])}, is_valid)
    survey[is_valid] = _merge_by_id(valid, survey[is_valid])
    for find_copies in (_find_shifted_copies, _find_misspelt_copies):
        originals = find_copies(valid, survey[is_valid])
        mapping = np.arange(len(survey))
        mapping[list(originals)] = list(originals.values())
        survey = mapping[survey]
    rows |= {"survey": survey, "survey_key": _build_survey_keys(rows)} | _resolve_publication_dates(
        rows, survey
    )
    population_rank = rows["population"].map_to_array(POPULATIONS.index, int)
    return rows | {
        "precedence": rank_rows([rows["published"], rows["order"], population_rank]),
        "preference": _rank_questions(rows),
    }


def unify_group_spellings(groups: EncodedColumn, sort_keys: Sequence[Any]) -> EncodedColumn:
    """Give groups that differ only in case or punctuation the spelling of their first row under `sort_keys`."""
    if len(set(map(normalize_pollster, groups.values))) == len(groups.values):
        return groups
    names = groups[argsort_rows(sort_keys)].list_unique()
    spellings = {normalize_pollster(name): name for name in reversed(names)}
    return groups.map_values(lambda name: spellings.get(normalize_pollster(name), name))


def _check_pollster_count(groups: EncodedColumn) -> None:
    if (count := len(groups.list_unique())) > MAX_POLLSTERS:
        raise InputError(
            f"The polls name {count:,} pollsters, and the limit is {MAX_POLLSTERS:,}. Check that "
            "the pollster column holds names, or join spellings under [polls.aliases]."
        )


def _merge_by_id(rows: Table, survey: Integers) -> Integers:
    """Give rows that share an id the survey of the first source's, since sources revise names and dates."""
    identity = factorize_rows([rows["id_namespace"], rows["poll_id"], rows["place"]])
    order = argsort_rows([rows["private"], rows["order"], survey])
    first_rows = order[np.unique(identity[order], return_index=True)[1]]
    return np.where(rows["poll_id"] != "", survey[first_rows][identity], survey)


def _find_shifted_copies(rows: Table, survey: Integers) -> dict[int, int]:
    """Map a survey to one with the same figures and dates within a day, unless that is a tracker's wave."""
    content = factorize_rows([rows[name] for name in ("series", *_FIGURES)])
    has_figures = ~np.isnan(sum(rows[name] for name in _FIGURES))
    candidates = np.flatnonzero((np.bincount(content)[content] > 1) & has_figures & ~rows["tracking"])
    order = candidates[
        argsort_rows([rows[name][candidates] for name in ("series", *_FIGURES)] + [survey[candidates]])
    ]
    is_copy = (np.diff(content[order]) == 0) & (np.diff(survey[order]) != 0)
    for name in _DATES:
        is_copy &= abs(np.diff(rows[name][order])) <= ONE_DAY
    copies, originals = survey[order[1:][is_copy]], survey[order[:-1][is_copy]]
    if len(copies):
        is_wave = np.isin(originals, _find_overlapping_surveys(rows, survey))
        copies, originals = copies[~is_wave], originals[~is_wave]
    is_pair = ~np.isin(originals, copies)  # A run of one-day surveys with equal figures is not one survey.
    return dict(zip(copies[is_pair].tolist(), originals[is_pair].tolist(), strict=True))


def _find_overlapping_surveys(rows: Table, survey: Integers) -> Integers:
    """Return the surveys that began before an earlier one of their series had ended."""
    waves = argsort_rows([rows["private"], survey])
    waves = waves[~find_repeated_rows([survey[waves]])]
    series = (2 * rows["series"] + rows["private"])[waves]
    covered_until = pd.Series(rows["end_date"][waves]).groupby(series).cummax().groupby(series).shift()
    return survey[waves][rows["start_date"][waves] <= covered_until.to_numpy()]


def _find_misspelt_copies(rows: Table, survey: Integers) -> dict[int, int]:
    """Map a survey to one with the same place, dates and figures and nearly the same pollster."""
    content = factorize_rows([rows[name] for name in ("place", *_DATES, *_FIGURES)])
    candidates = np.flatnonzero(~find_repeated_rows([content, survey]))
    candidates = candidates[np.bincount(content[candidates])[content[candidates]] > 1]
    candidates = candidates[argsort_rows([rows["private"][candidates], survey[candidates]])]
    originals: dict[int, int] = {}
    by_content: dict[int, dict[tuple[str, ...], int]] = defaultdict(dict)
    columns = (column[candidates].tolist() for column in (survey, content, rows["pollster_group"]))
    for number, content_code, group in zip(*columns, strict=True):
        signatures, by_signature = list_spelling_signatures(group), by_content[content_code]
        matches = map(by_signature.__getitem__, by_signature.keys() & signatures)
        originals[number] = min(matches, default=originals.get(number, number))
        by_signature.update(dict.fromkeys(signatures, originals[number]))
    return originals


def _build_survey_keys(rows: Table) -> EncodedColumn:
    """Return the id where there is one, else the fieldwork. Neither changes when the figures are revised."""
    keys = map_rows("{}:{}".format, rows["id_namespace"], rows["poll_id"])
    if (has_no_id := rows["poll_id"] == "").any():
        days = (EncodedColumn.from_dates(rows[name]) for name in _DATES)
        keys = keys.replace_where(
            has_no_id,
            map_rows("{}:{}:{}".format, rows["pollster_group"].map_values(normalize_pollster), *days),
        )
    return keys


def _resolve_publication_dates(rows: Table, survey: Integers) -> Table:
    """Return each row's `published` and `published_known`.

    The date is the row's own, else the latest that another row gives the survey, else the day after its
    fieldwork. A public row takes no date from a private one.
    """
    is_private, end_date = rows["private"], rows["end_date"]
    known = stated = np.where(rows["is_publication_assumed"], NO_DATE, rows["published"])
    for is_source, is_target in ((~is_private, True), (is_private, is_private)):
        if (is_missing := np.isnat(known) & is_target).any():
            known = np.where(is_missing, reduce_dates(np.fmax, stated, is_source, survey), known)
    assumed = np.where(np.isnat(rows["published"]), end_date + ONE_DAY, rows["published"])
    assumed = np.where(assumed < rows["not_before"], rows["not_before"], assumed)
    day = np.where(np.isnat(known), assumed, known)
    return {"published": np.where(day < end_date, end_date, day), "published_known": ~np.isnat(known)}


def _rank_questions(rows: Table) -> Integers:
    """Rank by fewest answers, then largest sample. Of two spellings of a pollster, the older one wins."""
    content = build_frame({name: rows[name] for name in (*_FIGURES, *_DETAILS, *_DATES)}, is_categorical=True)
    criteria = [
        rows["answer_count"],
        -np.nan_to_num(rows["sample_size"]),
        np.isnan(rows["moe"]),
        reduce_dates(np.fmin, rows["published"], ~rows["private"], rows["pollster_group"].codes),
        map_rows(str.__add__, rows["survey_key"], rows["question_id"]),
        # The hash must favour neither a party nor the order of the file.
        pd.util.hash_pandas_object(content, index=False).to_numpy(),
        rows["pollster"],
    ]
    return np.argsort(argsort_rows(criteria))
