"""Builds forecast.json from a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from forecast.analysis.matchups import MatchupForecast
from forecast.analysis.movement import Movement
from forecast.config.settings import Unskew
from forecast.core import ForecastFit
from forecast.elections.nominees import Matchup
from forecast.elections.results import compute_dem_shares, count_dem_electoral_votes, load_results
from forecast.elections.states import NATION
from forecast.model.effects import HOUSE
from forecast.model.parameters import RACE_TABLE, describe_overrides
from forecast.model.places import SHARE_PER_LOGIT
from forecast.polls.sources import SourceReport
from forecast.reports import schema
from forecast.reports.serialization import DIGITS, round_floats
from forecast.resources import get_resource_directory
from forecast.simulation.electoral_college import (
    compute_ev_histogram,
    compute_tipping_points,
    compute_vote_split_chances,
    compute_voter_power,
    find_similar_units,
)
from forecast.simulation.summaries import ForecastSummary, summarize_shares

type Fields = dict[str, Any]


def build_run_fields(
    fit: ForecastFit, dropped_row_count: int, live: bool, sources: Sequence[SourceReport]
) -> Fields:
    """Return the fields of `RunFile`, but for `movement` and `notes`."""
    inputs, diagnostics = fit.inputs, fit.posterior.diagnostics
    parameters = inputs.applied_parameters.model_dump(exclude={"carryover": {"units", "pollsters"}})
    if inputs.ballot.contests:
        parameters[RACE_TABLE] = inputs.applied_race_parameters.model_dump()
    return {
        "schema_version": schema.SCHEMA_VERSION,
        "version": version("two-seventy"),
        **inputs.settings.model_dump(
            include={"cycle", "offices", "engine", "preset", "unskew", "seed", "simulations"}
        ),
        "as_of": inputs.as_of,
        "election_day": inputs.election_day,
        "live": live,
        "polls": {"used": len(fit.raw_model.polls), "dropped": dropped_row_count},
        "pollsters": _list_pollsters(fit.public),
        "parameters": parameters,
        "overrides": describe_overrides(inputs.settings.prior, inputs.settings.parameters),
        "diagnostics": diagnostics and asdict(diagnostics),
        "sources": [
            {name: getattr(source, name) for name in schema.Source.model_fields} | {"url": source.url or None}
            for source in sources
        ],
    }


def build_presidential_fields(fit: ForecastFit, blends: Mapping[str, Fields], live: bool) -> Fields:
    """Return the fields that `ForecastFile` adds, but for `scenarios` and `matchups`."""
    return {
        "candidates": build_candidates(fit.inputs.matchup),
        "national": _get_headline(fit.summary) | blends[NATION] | compute_vote_split_chances(fit.draws),
        "ev_histogram": compute_ev_histogram(fit.draws).tolist(),
        "units": _build_units(fit, blends),
        "fundamentals": asdict(fit.prior.fundamentals),
        "result": None if live else _load_result(fit.inputs.settings.cycle),
    }


def build_blends(fit: ForecastFit) -> dict[str, Fields]:
    """Return the fields of `Blend` for each place, from the prior and the public polls."""
    prior = summarize_shares(fit.simulate_prior())
    polls_alone = summarize_shares(fit.simulate_polls_alone())
    counts = fit.public.raw_model.polls["race"].value_counts().to_dict()
    has_presidential_polls = not counts.keys() <= set(fit.inputs.races.contests)
    return {
        place: {
            "prior_share": prior[place]["mean"],
            "poll_weight": weight,
            "prior": prior[place],
            "polls_alone": polls_alone[place]
            if place in counts or (place == NATION and has_presidential_polls)
            else None,
            "polls_used": counts.get(place, 0),
        }
        for place, weight in zip(
            fit.inputs.races.places, fit.compute_poll_weight().round(4).tolist(), strict=True
        )
    }


def build_candidates(matchup: Matchup) -> Fields:
    return {"dem": matchup.dem and matchup.dem.name, "rep": matchup.rep and matchup.rep.name}


def build_scenario(summary: ForecastSummary) -> Fields:
    """Return the fields of `Scenario`, rounded."""
    return round_floats(_get_headline(summary)) | {
        "units": build_unit_summaries(summary, summary.races.units)
    }


def build_scenarios(summaries: Mapping[Unskew, ForecastSummary]) -> Fields:
    return {method: build_scenario(summary) for method, summary in summaries.items()}


def build_unit_summaries(summary: ForecastSummary, places: Sequence[str]) -> Fields:
    """Return the fields of `UnitBrief` for each of `places`, which must be consecutive in the summary's races."""
    start = summary.races.get_index(places[0]) if places else 0
    figures = (values[start:].round(DIGITS).tolist() for values in (summary.place_p_dem, summary.place_share))
    return {
        place: {"p_dem": p_dem, "dem_share": share}
        for place, p_dem, share in zip(places, *figures, strict=False)
    }


def build_matchup_map(matchup: MatchupForecast) -> schema.MatchupMap:
    fields = build_scenario(matchup.summary)
    del fields["p_tie"]
    return schema.MatchupMap(dem=matchup.dem, rep=matchup.rep, polls_used=matchup.poll_count, **fields)


def build_movement(movement: Movement) -> schema.Movement:
    """Return the movement of its `target`."""
    counts = {f"{change}_polls": len(polls) for change, polls in movement.changed_polls.items()}
    fields = {
        "since": movement.since,
        "reconstructed": movement.reconstructed,
        "total": vars(movement.total),
        "steps": [
            vars(change) | {"cause": cause, "polls": counts.get(cause, 0)}
            for cause, change in movement.steps.items()
        ],
        "polls": [
            {name: poll[name] if poll[name] != "" else None for name in schema.ChangedPoll.model_fields}
            for poll in movement.polls
        ],
        "candidates_before": build_candidates(movement.previous_matchup)
        if movement.fit.inputs.races.units
        else None,
    }
    return schema.Movement.model_validate(round_floats(fields))


def load_track_record() -> schema.TrackRecord:
    return schema.TrackRecord.model_validate_json(
        (get_resource_directory("data") / "backtest.json").read_bytes()
    )


def _get_headline(summary: ForecastSummary) -> Fields:
    return {name: getattr(summary, name) for name in ("p_dem", "p_rep", "p_tie", "dem_ev", "dem_share")}


def _build_units(fit: ForecastFit, blends: Mapping[str, Fields]) -> dict[str, Fields]:
    draws = fit.draws
    tipping, shares = compute_tipping_points(draws), summarize_shares(draws)
    power = compute_voter_power(tipping, fit.inputs.geography)
    similar = find_similar_units(draws)
    return {
        unit: blends[unit]
        | {
            "name": draws.races.names[unit],
            "ev": int(draws.electors[row]),
            "p_dem": fit.summary.place_p_dem[row],
            "dem_share": shares[unit],
            "tipping_point": tipping[row],
            "voter_power": power[row],
            "similar": similar[row],
        }
        for row, unit in enumerate(draws.races.units)
    }


def _list_pollsters(fit: ForecastFit) -> list[Fields]:
    """Return each pollster group's poll count and house effect, most polls first."""
    columns = fit.spec.effects.find_columns(HOUSE)
    posterior = fit.posterior
    rows = []
    for name, count in fit.raw_model.polls["pollster_group"].value_counts().items():
        mean = sd = None
        if (column := columns.get(str(name))) is not None:
            mean = SHARE_PER_LOGIT * posterior.effect_mean[column]
            sd = SHARE_PER_LOGIT * posterior.effect_sd[column]
        rows.append({"name": name, "polls": count, "house_effect": mean, "house_effect_sd": sd})
    return rows


def _load_result(cycle: int) -> Fields | None:
    rows = load_results()[load_results()["year"] == cycle]
    if rows.empty:
        return None
    shares = compute_dem_shares(rows).iloc[0].to_dict()
    return {
        "dem_ev": int(count_dem_electoral_votes(rows).iloc[0]),
        "dem_share": shares.pop(NATION),
        "units": shares,
    }
