"""The expected errors. Each message names the cause and the remedy."""


class ForecastError(Exception):
    """An expected failure: the command line prints it without a traceback and exits with `status`."""

    status = 1


class InputError(ForecastError):
    """Bad input or settings."""

    status = 2


class SourceError(ForecastError):
    """A source (a feed, an archive, CmdStan) could not be read."""

    status = 3


class GateError(ForecastError):
    """The publish gate refused the run."""

    status = 4
