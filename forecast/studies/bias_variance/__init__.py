"""Polling error as bias and variance."""
