"""Progress and warnings. They go to the `forecast` logger, which the command line sends to standard error."""

import logging

logger = logging.getLogger("forecast")
