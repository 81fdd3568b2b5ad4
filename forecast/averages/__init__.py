"""Polling averages of presidential approval, the generic ballot and the national primaries."""
