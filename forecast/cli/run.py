"""`forecast run`"""

from pathlib import Path
from typing import Annotated

import typer

from forecast.cli import options
lazy from forecast.config.settings import load_settings
lazy from forecast.election_night.publishing import update_live_site
lazy from forecast.pipeline import run_pipeline
lazy from forecast.reports.run_summary import (
    append_summary,
    format_markdown_summary,
    format_run_headline,
    format_section,
    format_view_hint,
    log_warnings_to,
)
lazy from forecast.storage.invocation import Invocation

GO_LIVE_HINT = (
    "This replays 2016 from the bundled polls. To go live for 2028, run `forecast init` in a new GitHub "
    "repository; to try it here first, `forecast run --cycle 2028`."
)


def run_forecast(
    config: options.Config = None,
    cycle: options.Cycle = None,
    as_of: options.AsOf = None,
    polls: options.Polls = None,
    office: options.Offices = None,
    engine: options.Engine = None,
    preset: options.Preset = None,
    unskew: options.Unskew = None,
    seed: options.Seed = None,
    offline: options.Offline = None,
    history: options.History = None,
    no_history: Annotated[
        bool, typer.Option("--no-history", help="Read and store no record, whatever the settings say.")
    ] = False,
    record: Annotated[bool, typer.Option("--record", help="Store a run that would be a trial.")] = False,
    results: options.Results = None,
    out: options.Out = None,
    site_url: Annotated[str | None, typer.Option(metavar="URL", help="The site's public address.")] = None,
    accept: Annotated[
        bool, typer.Option("--accept/--no-accept", help="Publish even if the gate refuses, and say so.")
    ] = False,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a Markdown report, even of a failure.")
    ] = None,
) -> None:
    """Fetch polls, fit the model and write the site."""
    flags = {
        "cycle": cycle,
        "as_of": as_of,
        "polls": {"sources": polls} if polls else None,
        "offices": office or None,
        "engine": engine,
        "preset": preset,
        "unskew": unskew,
        "seed": seed,
        "offline": offline,
        "history": history,
        "results": results,
        "out": out,
        "site": {"url": site_url} if site_url else None,
    }
    with log_warnings_to(summary):
        settings = load_settings(config, **flags)
        if no_history:
            settings = settings.model_copy(update={"history": None})
        if settings.results and (sentences := update_live_site(settings)):
            append_summary(summary, format_section("Results", "\n".join(sentences)))
            typer.echo("\n".join([*sentences, format_view_hint(settings.out, "live/index.html")]))
            return
        invocation = Invocation(config, flags, record)
        report = run_pipeline(settings, out=settings.out, accept=accept, invocation=invocation)
        if summary:
            append_summary(summary, format_markdown_summary(report))
    typer.echo(format_run_headline(report))
    typer.echo(format_view_hint(settings.out, "live/index.html" if settings.results else "index.html"))
    if settings.cycle == 2016 and settings.polls.sources is None and not settings.results:
        typer.echo(GO_LIVE_HINT)
