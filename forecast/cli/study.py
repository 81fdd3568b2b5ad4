"""`forecast study`"""

from pathlib import Path
from typing import Annotated

import typer
lazy import pandas as pd

from forecast.cli import options
from forecast.errors import InputError
from forecast.log import logger
lazy from forecast.config.settings import Settings, load_settings
lazy from forecast.elections.calendar import get_today, resolve_as_of
lazy from forecast.studies.bias_variance.sources import (
    build_study_ledger,
    load_paper_polls,
    prepare_model_rows,
)
lazy from forecast.studies.bias_variance.study import run_bias_variance_study
lazy from forecast.studies.randomized_response import analyze_survey
lazy from forecast.studies.sampling import Sampler
lazy from forecast.studies.unskew.campaigns import (
    build_cycle_settings,
    list_supported_cycles,
    load_campaign_pair,
)
lazy from forecast.studies.unskew.effects import refit_defect_effects
lazy from forecast.studies.unskew.paper import PAPER_CYCLE, load_paper_campaigns
lazy from forecast.studies.unskew.study import SWEEP_INFLATIONS, check_assumptions, run_unskew_study
lazy from forecast.studies.unskew.tables import pivot_estimates
lazy from forecast.website.studies import build_csv_files, build_unskew_files, write_study

app = typer.Typer(no_args_is_help=True, help="Studies of how polls err.")

Draws = Annotated[int, typer.Option(metavar="N", min=100, max=5000, help="Draws in each of four chains.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The directory for the study's files.")]


@app.command("bias-variance")
def study_bias_variance(
    polls: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A plain poll file. Default: the paper's polls.")
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its elections' results. Default: presidential ones.")
    ] = None,
    days: Annotated[int, typer.Option(metavar="N", min=1, max=365, help="Use each race's last N days.")] = 21,
    out: Out = Path("_studies/bias-variance"),
    draws: Draws = 500,
    config: options.Config = None,
    seed: options.Seed = None,
    offline: options.Offline = None,
) -> None:
    """Split polling error into bias and variance."""
    settings, tables = load_settings(config, seed=seed, offline=offline), {}
    if polls:
        tables["polls"] = rows = build_study_ledger(polls, results, days, settings.polls.layouts)
        for reason, count in rows.loc[rows["reason"] != "", "reason"].value_counts().items():
            logger.warning("Dropped %d of %d rows: %s", count, len(rows), reason)
        used = prepare_model_rows(rows[rows["reason"] == ""])
    elif results:
        raise InputError("--results needs --polls as well. Give both, or neither for the paper's data.")
    else:
        used = load_paper_polls(settings.offline, days)
    tables |= run_bias_variance_study(used, _build_sampler(settings, draws))
    _print_table("Error, in points of two-party share", tables["summary"])
    by_year = tables["by_year"].pivot(index="year", columns="office", values="bias")
    _print_table(
        "Mean bias by year (above 0, polls overstated the Republican)",
        by_year.reset_index(allow_duplicates=True),
    )
    _print_table("Correlation of bias between offices in one state and year", tables["correlations"])
    _print_table("The 95% margin of error that a poll should report", tables["margins"])
    write_study(build_csv_files(tables), out, "bias-variance")
    typer.echo(f"The tables are in {out}.")


@app.command("unskew")
def study_unskewing(
    cycle: Annotated[int, typer.Option(metavar="YEAR", help="The later of the two elections.")] = 2020,
    as_of: options.AsOf = None,
    polls: options.Polls = None,
    state: Annotated[
        list[str] | None, typer.Option(metavar="STATE", help="Repeatable. Default: 12 battlegrounds.")
    ] = None,
    inflation: Annotated[
        float, typer.Option("--lambda", metavar="X", help="Multiplies the prior sd of each bias.")
    ] = 1.0,
    turnout: Annotated[float, typer.Option(metavar="X", help="Votes, as a multiple of last time's.")] = 1.0,
    sweep: Annotated[bool, typer.Option(help="Refit with lambda from 1 to 8.")] = True,
    checks: Annotated[
        bool, typer.Option(help="Refit by grade, on the last three weeks and by turnout.")
    ] = True,
    out: Out = Path("_studies/unskew"),
    draws: Draws = 500,
    config: options.Config = None,
    seed: options.Seed = None,
    offline: options.Offline = None,
) -> None:
    """Ask what polls imply if they are as wrong as last time.

    For 2020 with no --as-of, --polls or --state, this uses the paper's own polls.
    """
    check_assumptions(inflation, turnout)
    settings = build_cycle_settings(cycle, load_settings(config, seed=seed, offline=offline), polls or ())
    if cycle == PAPER_CYCLE and not (as_of or polls or state):
        pair = load_paper_campaigns(settings.offline)
    else:
        pair = load_campaign_pair(settings, resolve_as_of(cycle, as_of, get_today()), state or ())
    study = run_unskew_study(
        pair, _build_sampler(settings, draws), inflation, turnout, SWEEP_INFLATIONS if sweep else (), checks
    )
    typer.echo(
        f"{pair.selection}\n{len(pair.past)} polls of {cycle - 4} and {len(pair.upcoming)} of {cycle}.\n"
    )
    _print_table("The Republican's two-party percentage", pivot_estimates(study.tables["estimates"]))
    _print_table(
        "The median state's shift toward the Republican, and its sd over the baseline's",
        study.tables["summary"],
    )
    write_study(build_unskew_files(study, settings.site), out, "unskew")
    typer.echo(f"The tables are in {out}. For the charts, open {out / 'index.html'}.")


@app.command("unskew-effects")
def refit_unskew_effects(
    cycle: Annotated[
        list[int] | None, typer.Option(metavar="YEAR", help="Repeatable. Default: all from 2012.")
    ] = None,
    out: Out = Path("_studies/unskew-effects"),
    draws: Draws = 500,
    offline: options.Offline = None,
) -> None:
    """Refit the effects that --unskew wdc and ddc carry forward."""
    sampler = _build_sampler(Settings(offline=bool(offline)), draws)
    tables = {str(year): refit_defect_effects(year, sampler) for year in cycle or list_supported_cycles()}
    write_study(build_csv_files(tables), out, "unskew-effects")
    typer.echo(f"The tables are in {out}. The forecast reads those in data/unskew.")


@app.command("randomized-response")
def study_randomized_response(
    yes: Annotated[int, typer.Option(metavar="N", help="How many answered yes.")] = 550,
    respondents: Annotated[int, typer.Option(metavar="N", help="How many answered.")] = 1000,
    truth_probability: Annotated[
        float, typer.Option(metavar="T", help="The chance of being told to answer truthfully, not by a coin.")
    ] = 0.5,
) -> None:
    """Estimate a share from one randomized-response survey."""
    survey = analyze_survey(yes, respondents, truth_probability)
    typer.echo(
        f"{yes:,} of {respondents:,} said yes, each truthfully with probability {truth_probability:g}.\n"
        f"The true share is {survey.mean:.2f} with sd {survey.sd:.2g} "
        f"(95% interval {survey.q025:.3f} to {survey.q975:.3f}).\n"
        f"That is as precise as a direct poll of {survey.equivalent_size:,}. "
        f"Matching a direct poll of {respondents:,} takes {survey.required_size:,} respondents.\n"
    )
    _print_table("The same for other designs", survey.designs, "{:g}")


def _build_sampler(settings: Settings, draws: int) -> Sampler:
    return Sampler(seed=settings.seed, draws=draws, offline=settings.offline)


def _print_table(title: str, table: pd.DataFrame, number_format: str = "{:.2f}") -> None:
    if not table.empty:
        typer.echo(f"{title}\n{table.to_string(index=False, na_rep='', float_format=number_format.format)}\n")
