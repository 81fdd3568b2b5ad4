"""The forecast for each polled pair of presidential candidates."""

from dataclasses import dataclass

from forecast.core import ForecastFit
from forecast.simulation.summaries import ForecastSummary, summarize_draws

MAX_MATCHUP_COUNT = 300


@dataclass(frozen=True)
class MatchupForecast:
    dem: str
    rep: str
    poll_count: int
    summary: ForecastSummary


def compute_matchups(fit: ForecastFit) -> list[MatchupForecast]:
    """Return the pairs that public polls name, most polled first. With both nominees, that is the forecast."""
    public, matchup = fit.public, fit.inputs.matchup
    questions = public.inputs.observations.query("office == 'president'")
    nominees = {
        f"{nominee.party}_candidate": nominee.name for nominee in (matchup.dem, matchup.rep) if nominee
    }
    counts = questions.assign(**nominees).groupby(["dem_candidate", "rep_candidate"])["key"].nunique()
    pairs = [
        (dem, rep, count)
        for (dem, rep), count in zip(counts.index, counts.tolist(), strict=True)
        if dem and rep
    ]
    if matchup.start_date:
        return [MatchupForecast(*pair, fit.summary) for pair in pairs]

    kalman_fit, forecasts = public.kalman_fit, []
    for dem, rep, count in sorted(pairs, key=lambda pair: -pair[2])[:MAX_MATCHUP_COUNT]:
        # The change that nominating the pair would make: their polls count as much as any poll does today.
        shift = (
            public.field.compute_pair_effects(kalman_fit.effect_mean, dem, rep) + kalman_fit.spec.bias_mean
        )
        mean = fit.posterior.mean + kalman_fit.compute_shift_response(shift)
        forecasts.append(
            MatchupForecast(
                dem, rep, count, summarize_draws(fit.simulator.draw_stratified(mean, fit.posterior.cov))
            )
        )
    return forecasts
