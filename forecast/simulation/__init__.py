"""From a posterior to elections: simulation and its summaries."""
