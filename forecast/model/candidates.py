"""Candidate effects, for a party that has no presidential nominee yet.

Each candidate has a national effect, and a local effect in each state where polled, which is large at home.
A poll's match-ups share its sampling error. So the poll is one row for their mean, and a row for each
match-up's difference from that mean, which depends only on the candidates' effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, vstack

from forecast.arrays import Booleans, Floats, Integers
from forecast.elections.nominees import Matchup
from forecast.elections.states import NATION, PLACE_NAMES, get_state
from forecast.errors import InputError
from forecast.model.effects import build_level_effects
from forecast.model.measures import compute_logit_share, compute_two_party_size
from forecast.model.specification import Effects, Polls, Specification, concatenate_effects

CANDIDATE, LOCAL = "candidate", "candidate in state"
TYPICAL_SD = frozendict({CANDIDATE: 0.06, LOCAL: 0.02})
"""In logits. An effect is Student-t with this scale, so that one far from the rest does not move them."""
PILOT_SD = 0.15
"""The prior sd of the first fit, which estimates each effect's size."""
TAIL_DF = 4
CENTERING_ITERATIONS = 3
USAGE_DAYS = 60
"""The time scale over which a poll counts as a sign that its candidates may be nominated."""
SWITCHING_FRACTION = 0.1
"""The variance of one question's own error, as a fraction of the poll's sampling variance."""
QUESTION_SD = 0.03
MAX_CONTRAST = 0.5
"""In logits. A match-up further than this from its poll's mean gets extra variance, as a likely typing error."""
MAX_EFFECT_COUNT = 3000


@dataclass(frozen=True)
class CandidateEffects:
    effects: Effects
    """With a row per observation."""
    averaging: csr_array
    """(polls, observations): takes the mean over each poll's match-ups."""

    @property
    def poll_variance(self) -> Floats:
        """The prior variance of each poll's mean effect."""
        return (self.averaging @ self.effects.design).power(2) @ self.effects.sd**2


def list_open_parties(matchup: Matchup) -> list[str]:
    return [party for party, nominee in (("dem", matchup.dem), ("rep", matchup.rep)) if nominee is None]


def build_candidate_effects(
    observations: pd.DataFrame, poll_index: Integers, matchup: Matchup
) -> CandidateEffects:
    """Return the effects, on the Democratic share, with levels such as `dem:Name` and `dem:Name:OH`.

    A blank name is the generic candidate.
    """
    count, counts = len(observations), np.bincount(poll_index)
    families = [Effects((), csr_array((count, 0)), np.empty(0))]
    for party in list_open_parties(matchup):
        names = (f"{party}:" + observations[f"{party}_candidate"]).where(
            observations["office"] == "president", ""
        )
        local_names = (names + ":" + observations["unit"].str[:2]).where(
            (names != "") & (observations["unit"] != NATION), ""
        )
        families += [
            build_level_effects(CANDIDATE, names, PILOT_SD),
            build_level_effects(LOCAL, local_names, PILOT_SD),
        ]
    effects = concatenate_effects(*families)
    if len(effects.sd) > MAX_EFFECT_COUNT:
        raise InputError(
            f"The polls have {len(effects.sd):,} pairs of a candidate and a place, and the limit is "
            f"{MAX_EFFECT_COUNT:,}. Check that the candidate columns hold names."
        )
    averaging = csr_array(
        (1 / counts[poll_index], (poll_index, np.arange(count))), shape=(len(counts), count)
    )
    return CandidateEffects(effects, averaging)


def add_candidate_effects(
    spec: Specification, candidates: CandidateEffects, observations: pd.DataFrame, poll_index: Integers
) -> tuple[Specification, Integers]:
    """Return `spec` with the effects and the contrasts, and the poll of each of its rows."""
    design, poll_count = candidates.effects.design, len(spec.polls)
    if not design.shape[1]:
        return spec, np.arange(poll_count)
    mean_design = candidates.averaging @ design
    effects = concatenate_effects(spec.effects, replace(candidates.effects, design=mean_design))
    rows = np.flatnonzero((np.bincount(poll_index)[poll_index] > 1) & (np.diff(design.indptr) > 0))
    polls, values = poll_index[rows], compute_logit_share(observations)
    contrasts = values[rows] - (candidates.averaging @ values)[polls]
    truth = observations["truth_probability"].to_numpy(float)
    variance = (4 * SWITCHING_FRACTION / (compute_two_party_size(observations) * truth**2) + QUESTION_SD**2)[
        rows
    ]
    variance = (
        variance / observations["weight"].to_numpy(float)[rows]
        + np.maximum(np.abs(contrasts) - MAX_CONTRAST, 0) ** 2
    )
    zeros = np.zeros(len(rows), int)
    contrast_polls = Polls(
        spec.polls.days_out[polls],
        zeros + len(spec.loadings),
        0.0 * zeros,
        contrasts,
        variance,
        zeros,
        zeros,
        1.0 + zeros,
    )
    shift_columns = diags_array(
        np.ones(design.shape[1]), offsets=len(spec.effects.sd), shape=(design.shape[1], len(effects.sd))
    )
    contrast_design = (design[rows] - mean_design[polls]) @ shift_columns
    return replace(
        spec,
        loadings=np.pad(spec.loadings, ((0, 1), (0, 0))),
        polls=spec.polls.append_rows(contrast_polls),
        effects=replace(effects, design=csr_array(vstack([effects.design, contrast_design], format="csr"))),
    ), np.append(np.arange(poll_count), polls)


class CandidateField:
    """The candidates of the parties without a nominee, and the likelihood of each one's nomination.

    Pollsters ask about likely nominees, so a candidate counts by their share of recent questions. One far from
    the rest counts for less, because the effects have heavy tails.
    """

    def __init__(self, spec: Specification, row_days_out: Integers, units: Sequence[str]) -> None:
        """`row_days_out` is when each row of `spec` was published. `units` are its free units."""
        names = spec.effects.names
        self.columns = np.array([column for column, (kind, _) in enumerate(names) if kind in TYPICAL_SD], int)
        kinds = [names[column][0] for column in self.columns]
        levels = [names[column][1] for column in self.columns]
        self._typical_sd = np.array([TYPICAL_SD[kind] for kind in kinds])
        self._is_national = np.array([kind == CANDIDATE for kind in kinds], bool)
        candidates = [
            level if kind == CANDIDATE else level[:-3] for kind, level in zip(kinds, levels, strict=True)
        ]
        self._candidates = np.array(candidates, str)
        national_index = {level: index for index, level in enumerate(levels) if self._is_national[index]}
        self._national_index = np.array([national_index[candidate] for candidate in candidates], int)
        self._party_index = np.array([level.startswith("rep") for level in levels], int)
        states = np.array([get_state(unit) if unit in PLACE_NAMES else "" for unit in units])
        self._loadings = (
            np.equal.outer(states, np.array([level[-2:] for level in levels], str)) | self._is_national
        )
        self._loadings &= (states != "")[:, None]
        is_poll = spec.loadings.any(axis=1)[spec.polls.place]
        self._usage = spec.effects.design[:, self.columns].T.tocsr() * (
            is_poll * np.exp(-row_days_out / USAGE_DAYS)
        )

    def reset_priors(self, spec: Specification) -> Specification:
        """Return `spec` with the priors of the pilot fit."""
        return self._replace_sd(replace(spec, bias_mean=0.0), PILOT_SD)

    def rescale_effects(self, spec: Specification, pilot_mean: Floats) -> Specification:
        """Return `spec` with the normal priors that match the Student-t priors at the pilot estimates."""
        return self._replace_sd(
            spec, np.sqrt((TAIL_DF * self._typical_sd**2 + pilot_mean[self.columns] ** 2) / (TAIL_DF + 1))
        )

    def center_on_likely_nominees(
        self, spec: Specification, effect_mean: Floats, is_counted: Booleans
    ) -> Specification:
        """Return `spec` with opinion defined for the likely nominees, and not for the average candidate."""
        usage, effects = self._usage @ is_counted.astype(float) * self._is_national, effect_mean[self.columns]
        chances = self._normalize_by_party(usage)
        for _ in range(CENTERING_ITERATIONS):
            distance = effects - np.bincount(self._party_index, chances * effects)[self._party_index]
            chances = self._normalize_by_party(usage / (TAIL_DF * self._typical_sd**2 + distance**2))
        return replace(spec, bias_mean=-(self._loadings @ (chances[self._national_index] * effects)))

    def compute_pair_effects(self, effect_mean: Floats, dem: str, rep: str) -> Floats:
        """Return how far a pair polls from the average candidates in each free unit, in logits."""
        return self._loadings @ (
            np.isin(self._candidates, [f"dem:{dem}", f"rep:{rep}"]) * effect_mean[self.columns]
        )

    def _normalize_by_party(self, weights: Floats) -> Floats:
        totals = np.bincount(self._party_index, weights)[self._party_index]
        return np.divide(weights, totals, out=0 * weights, where=totals > 0)

    def _replace_sd(self, spec: Specification, candidate_sd: Floats | float) -> Specification:
        sd = spec.effects.sd.copy()
        sd[self.columns] = candidate_sd
        return replace(spec, effects=replace(spec.effects, sd=sd))
