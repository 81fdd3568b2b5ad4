"""Election night: the results file, the conditional odds, the scores and the live page."""
