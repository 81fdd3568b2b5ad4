"""The detection of rows that put a candidate in the other party's column, where no nominee settles it."""

from collections import Counter, defaultdict
from functools import cache, lru_cache

import numpy as np

from forecast.arrays import Booleans
from forecast.polls.candidates import parse_person, unify_spellings
from forecast.polls.columns import EncodedColumn, argsort_rows
from forecast.polls.matchups import Pairing

type _SurnameKey = tuple[str, str, str]
"""An office, a contest and a surname."""


def find_swapped_rows(pairings: EncodedColumn, published: np.ndarray, is_evidence: Booleans) -> Booleans:
    """Return the mask of evidence rows with a candidate whom most rows put in the other party, or with two ties.

    Only the evidence published by a row's own date counts, so a later row never changes the result.
    """
    keys = [_list_surname_keys(pairing) for pairing in pairings[is_evidence].list_unique()]
    disputed = {dem for dem, _ in keys if dem[2]} & {rep for _, rep in keys}
    is_disputed = pairings.map_to_array(lambda pairing: not disputed.isdisjoint(_list_surname_keys(pairing)))
    rows = np.flatnonzero(is_evidence & is_disputed)
    rows = rows[argsort_rows([published[rows]])]
    dem_margins: dict[_SurnameKey, Counter[str]] = defaultdict(Counter)
    unify_names = cache(unify_spellings)

    def is_swapped(pairing: Pairing) -> bool:
        people, leads = [], []
        for key, name, sign in zip(_list_surname_keys(pairing), pairing[2:], (1, -1), strict=True):
            margins = dem_margins[key]
            spellings = unify_names(tuple(sorted(margins)), key[0])
            if person := spellings[name]:
                people.append(person)
                leads.append(sign * sum(margins[other] for other in margins if spellings[other] == person))
        return len(set(people)) == len(people) and (min(leads, default=0) < 0 or leads == [0, 0])

    swapped = np.zeros(len(pairings), bool)
    for day_rows in np.split(rows, np.flatnonzero(np.diff(published[rows])) + 1):
        day_pairings = [pairings.values[code] for code in pairings.codes[day_rows].tolist()]
        for pairing in day_pairings:
            dem_key, rep_key = _list_surname_keys(pairing)
            dem_margins[dem_key][pairing[2]] += 1
            dem_margins[rep_key][pairing[3]] -= 1
        swapped[day_rows] = list(map(cache(is_swapped), day_pairings))
    return swapped


@lru_cache(maxsize=4096)
def _list_surname_keys(pairing: Pairing) -> tuple[_SurnameKey, ...]:
    return tuple((*pairing[:2], parse_person(name).last) for name in pairing[2:])
