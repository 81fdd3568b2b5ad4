"""Reruns of the core on other inputs: past days, other scenarios, and why the forecast moved."""
