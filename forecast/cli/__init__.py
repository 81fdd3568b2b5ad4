"""The command line. Its modules import the rest of the package lazily, so that `--help` is fast."""

import atexit
import errno
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated
lazy from importlib import metadata

import typer

from forecast.background import enable_forking
from forecast.cli import accuracy, averages, explain, history, init, polls, run, serve, study
from forecast.errors import ForecastError
from forecast.log import logger

INTERRUPTED_STATUS = 130
GC_THRESHOLD = 2_000_000
"""The number of new objects between garbage collections."""

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 2 bad input or settings; 3 a source could not be read; "
    "4 the publish gate refused; 1 anything else, such as a full disk.",
)
app.command("run")(run.run_forecast)
app.command("polls")(polls.list_polls)
app.command("averages")(averages.print_averages)
app.command("explain")(explain.explain_change)
app.command("backtest")(accuracy.run_backtest_command)
app.command("calibrate")(accuracy.run_calibrate_command)
app.command("serve")(serve.serve_site)
app.command("init")(init.initialize_repository)
app.add_typer(study.app, name="study")
app.add_typer(history.app, name="history")


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"Two Seventy {metadata.version('two-seventy')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Two Seventy: an open forecast of US elections. Start with `forecast run`."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit with its status. An expected failure is one message, with no traceback."""
    if arguments is None:
        _tune_interpreter()
    with _configure_process():
        try:
            app(arguments, prog_name="forecast")
        except ForecastError as error:
            logger.error("%s", error)
            sys.exit(error.status)
        except OSError as error:
            logger.error("%s", _describe_os_error(error))
            sys.exit(1)
        except SystemExit as system_exit:
            if system_exit.code == INTERRUPTED_STATUS:
                logger.error("Interrupted. Nothing that was published is lost.")
            raise
        except MemoryError:
            logger.error("Out of memory. Close other programs, or lower `simulations` in the settings.")
            sys.exit(1)


def _tune_interpreter() -> None:
    """Configure a process that runs one command and exits."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin while NumPy and SciPy load
    gc.set_threshold(GC_THRESHOLD)
    enable_forking()
    atexit.register(gc.freeze)  # skips the last collection of every imported module


def _describe_os_error(error: OSError) -> str:
    location = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full{location}. Nothing that was published is lost. Free some space and run again."
        )
    return f"{error.strerror or error}{location}. Check the path and its permissions, and run again."


class _LevelPrefixFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        label = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        return label + record.getMessage()


@contextmanager
def _configure_process() -> Iterator[None]:
    """Log to standard error, and raise `KeyboardInterrupt` on SIGTERM, so that cleanup runs."""
    handler, level = logging.StreamHandler(sys.stderr), logger.level
    handler.setFormatter(_LevelPrefixFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
        logger.removeHandler(handler)
        logger.setLevel(level)
