"""Fits the parameters in data/ to earlier elections."""
